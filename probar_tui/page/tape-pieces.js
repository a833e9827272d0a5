// The tape's part that reads what a user sees, through shadow roots and frames, as short texts named "KIND PLACE".
// The kinds are text, field, markup and canvas. A place is a CSS path, with >>> for a step into a shadow root or a frame.
(tape) => {
  "use strict";
  const MAX_PIECES = 6000;
  const MAX_CHARS = 200;
  const MAX_PIXELS = 2 ** 22;
  const UNSEEN = new Set(["script", "style", "template", "noscript", "link", "meta", "option"]);
  const GENERATED_ID = /\d{3}|^[:«_]|[\da-f]{8}/i;
  const pixelsOfImage = new WeakMap();

  function hash(words) {
    let [a, b] = [words.length, 0x811c9dc5];
    for (let place = 0; place < words.length; place += 2) {
      a = Math.imul(((a << 13) | (a >>> 19)) ^ words[place], 0x9e3779b1);
      b = Math.imul(((b << 13) | (b >>> 19)) ^ words[place + 1], 0x85ebca77);
    }
    return `#${(a >>> 0).toString(36)}${(b >>> 0).toString(36)}`;
  }

  /** Addresses differ from machine to machine. A long text is cut between two words, so no secret is left in half. */
  function brief(whole) {
    const text = whole.replace(/blob:[^\s"']+/g, "blob:").replaceAll(location.origin, "").replaceAll(location.host, "").replace(/\s+/g, " ").trim();
    return text.length <= MAX_CHARS ? text : `${text.slice(0, MAX_CHARS).replace(/\S*$/, "")}… ${hash(new TextEncoder().encode(text))}`;
  }

  /** They are read from a copy: reading a canvas itself would make the browser draw it in another way from then on. */
  function pixels(source, width, height) {
    if (!width || !height) return "empty";
    const scale = Math.min(1, Math.sqrt(MAX_PIXELS / (width * height)));
    const copy = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));
    const context = copy.getContext("2d", { willReadFrequently: true });
    try {
      context.drawImage(source, 0, 0, copy.width, copy.height);
      return `${width}×${height} ${hash(new Int32Array(context.getImageData(0, 0, copy.width, copy.height).data.buffer))}`;
    } catch {
      return "unreadable"; // It shows another origin's picture.
    }
  }

  /** Of a canvas, or of a picture that the app has made. */
  function pixelsOf(element) {
    if (element.localName === "canvas") return tape.isReadable(element) ? pixels(element, element.width, element.height) : "unreadable";
    if (element.localName !== "img" || !element.complete || !/^(blob|data):/.test(element.currentSrc)) return "";
    if (pixelsOfImage.get(element)?.address !== element.currentSrc) {
      pixelsOfImage.set(element, { address: element.currentSrc, value: pixels(element, element.naturalWidth, element.naturalHeight) });
    }
    return pixelsOfImage.get(element).value;
  }

  function valueOf(field) {
    if (field.type === "checkbox" || field.type === "radio") return field.checked ? "checked" : "not checked";
    if (field.type === "file") return [...field.files].map((file) => file.name).join(", ");
    return tape.isSecret(field) ? "" : field.value;
  }

  const attributesOf = (element) => [...element.attributes].filter(({ name, value }) => name !== "value" && (value || name !== "style"));

  /** `kinds` says which to read. */
  function pieces(kinds) {
    const found = kinds.text ? { "text the address": tape.relative(location.href) } : {};
    const overflow = [];
    let count = 0;
    function add(name, value) {
      if (!value) return;
      if (++count <= MAX_PIECES) found[name] = brief(value);
      else if (name.startsWith("text")) overflow.push(value);
    }

    function visitChildren(parent, path, prefix) {
      const seen = new Map();
      for (let child = parent.firstElementChild; child; child = child.nextElementSibling) {
        if (UNSEEN.has(child.localName)) continue;
        const place = (seen.get(child.localName) ?? 0) + 1;
        seen.set(child.localName, place);
        const id = child.getAttribute("id");
        const hasOwnName = id && !GENERATED_ID.test(id) && child.getRootNode().getElementById(id) === child;
        const step = place > 1 ? `${child.localName}:nth-of-type(${place})` : child.localName;
        visit(child, hasOwnName ? `${prefix}#${CSS.escape(id)}` : `${path}${step}`, prefix);
      }
    }

    function ownText(node) {
      let text = "";
      for (let child = node.firstChild; child; child = child.nextSibling) text += child.nodeType === Node.TEXT_NODE ? child.data : " ";
      return text.trim();
    }

    function visit(element, path, prefix) {
      if (!element.checkVisibility() && getComputedStyle(element).display !== "contents") return;
      const isField = ["input", "select", "textarea"].includes(element.localName);
      if (kinds.text) add(`${isField ? "field" : "text"} ${path}`, isField ? valueOf(element) : ownText(element.shadowRoot ?? element) || ownText(element));
      if (kinds.markup) add(`markup ${path}`, attributesOf(element).map(({ name, value }) => `${name}="${value}"`).join(" "));
      if (kinds.canvas) add(`canvas ${path}`, pixelsOf(element));
      if (element.shadowRoot) visitChildren(element.shadowRoot, `${path} >>> `, `${path} >>> `);
      if (element.contentDocument?.body) visit(element.contentDocument.body, `${path} >>> body`, `${path} >>> `);
      else if (element.localName === "iframe" && !element.contentDocument && kinds.text) add(`text ${path}`, "unreadable");
      if (!isField) visitChildren(element, `${path} > `, prefix);
    }

    tape.quietly(() => document.body && visit(document.body, "body", ""));
    if (overflow.length) found["text the rest of a very large page"] = hash(new TextEncoder().encode(overflow.join("\n")));
    return found;
  }

  return { pieces };
}
