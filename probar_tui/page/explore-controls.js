// What a user could do in this document: each control with its kind and its selector. `outline` is outline.js.
(outline, avoid) => {
  "use strict";
  const MAX_ELEMENTS = 5000;
  const MAX_CONTROLS = 200;
  const ROLES = "button link tab menuitem menuitemcheckbox menuitemradio option checkbox radio switch treeitem".split(" ");
  const CLICKABLE = `a[href], button, summary, input, [onclick], ${ROLES.map((role) => `[role=${role}]`).join(", ")}`;
  const PRESSED = "input:is([type=button], [type=submit], [type=reset], [type=image], [type=checkbox], [type=radio])";
  const heard = new WeakMap();
  const known = new WeakMap();
  const keyListeners = new Set();
  let bySelector = new Map();

  const { addEventListener: listen } = EventTarget.prototype;
  EventTarget.prototype.addEventListener = function addEventListener(type, listener, ...rest) {
    const target = this ?? window;
    if (/^key/.test(type) && keyListeners.size < 50) keyListeners.add(listener);
    if (target instanceof Element) heard.set(target, `${heard.get(target) ?? ""} ${type}`.slice(-500));
    return listen.call(target, type, listener, ...rest);
  };

  const query = () => window.__probarQuery;
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;
  const isWithin = (element, others) => Boolean(element) && (others.includes(element) || isWithin(parentOf(element), others));
  const avoided = () => avoid.flatMap((selector) => query().all(selector));
  const matched = () => avoid.filter((selector) => query().all(selector).length);
  const leavesTheApp = (link) => link && (link.origin !== location.origin || link.target === "_blank");
  const hasPointer = (element) => Boolean(element) && getComputedStyle(element).cursor === "pointer";

  function kindOf(element) {
    if (element.matches("iframe")) return "frame";
    if (element.matches("canvas")) return "canvas";
    if (element.matches("select")) return "select";
    if (element.matches("input:is([type=file], [type=hidden]), html, body") || leavesTheApp(element.closest("a[href]"))) return "";
    if (element.matches("input, textarea") && !element.matches(PRESSED)) return element.readOnly ? "" : "field";
    if (element.isContentEditable) return element.parentElement.isContentEditable ? "" : "field";
    const listens = element.onclick || /\b(click|dblclick|mousedown|pointerdown)\b/.test(heard.get(element) ?? "");
    if (element.matches(CLICKABLE) || (hasPointer(element) && !hasPointer(parentOf(element)))) return "button";
    return listens ? "area" : "";
  }

  function* elementsIn(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
    }
  }

  function isUsable(element) {
    const { width, height } = element.getBoundingClientRect();
    const isOff = element.matches(":disabled, [aria-disabled=true]") || element.closest("[inert]");
    return width > 0 && height > 0 && !isOff && element.checkVisibility({ visibilityProperty: true });
  }

  const labelOf = (element) => `${element.textContent.slice(0, 100)} ${element.getAttribute("aria-label")}`;
  const isStillNamed = (element) => element.isConnected && known.get(element)?.label === labelOf(element);

  function describe(element, kind, selector) {
    const { width, height } = element.getBoundingClientRect();
    const options = kind === "select" ? [...element.options].filter((option) => !option.disabled).slice(0, 30) : [];
    const hints = kind === "field" ? [element.min, element.max, element.defaultValue, element.placeholder] : [];
    return {
      kind,
      selector,
      input_type: kind === "field" ? (element.type ?? "") : "",
      values: [...options.map((option) => option.value), ...hints.filter(Boolean)],
      size: /canvas|area/.test(kind) ? [Math.floor(width), Math.floor(height)] : [0, 0],
    };
  }

  function list() {
    const [off, found] = [avoided(), []];
    for (const element of elementsIn(document).take(MAX_ELEMENTS)) {
      const kind = kindOf(element);
      if (!kind || !isUsable(element) || isWithin(element, off)) continue;
      // A click on an area may land on anything in it, and Enter in a field presses its form's button.
      const reach = kind === "field" ? element.form : element;
      if (off.some((other) => reach?.contains(other)) && kind !== "field") continue;
      if (found.push([element, kind, off.some((other) => reach?.contains(other))]) === MAX_CONTROLS) break;
    }
    const hasChanged = found.length !== bySelector.size || !found.every(([element]) => isStillNamed(element));
    const { selectorOf } = outline(query());
    for (const [element] of hasChanged ? found : []) known.set(element, { selector: selectorOf(element), label: labelOf(element) });
    bySelector = new Map(found.map(([element]) => [known.get(element).selector, element]));
    return found.map(([element, kind, isGuarded]) => ({ ...describe(element, kind, known.get(element).selector), is_guarded: isGuarded }));
  }

  /** The element, if a user could act on it now. */
  function find(selector) {
    const last = bySelector.get(selector);
    const element = last && isStillNamed(last) && !selector.includes("nth=") ? last : query().all(selector).find(isUsable);
    return element && isUsable(element) && !isWithin(element, avoided()) ? element : null;
  }

  /** Null if nothing listens for keys; else the texts that the listeners' own code holds. */
  function keyWords() {
    const assigned = [window, document, document.body].flatMap((target) => [target?.onkeydown, target?.onkeyup, target?.onkeypress]);
    const listeners = [...keyListeners, ...assigned].filter(Boolean);
    return listeners.length ? [...new Set(listeners.flatMap((listener) => String(listener).match(/\w+/g)?.slice(0, 500) ?? []))] : null;
  }

  return { list, find, keyWords, isWithin, avoided, matched };
}
