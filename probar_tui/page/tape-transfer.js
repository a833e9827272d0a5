// The tape's part for what an input event carries: chosen files, dragged and pasted data, and edits of rich text.
(tape) => {
  "use strict";
  const MAX_FILE_BYTES = 2 ** 24;
  const { arrayBuffer } = Blob.prototype;
  const keys = new WeakMap();
  const rebuilt = new Map();
  let dragged = null;

  function describeFiles(files) {
    return [...files].map((file) => {
      if (file.size > MAX_FILE_BYTES) tape.beyond("uploads over 16 MB");
      else if (!keys.has(file)) {
        keys.set(file, `file ${tape.place()}/${tape.numbered("upload")}`);
        tape.keepLater(keys.get(file), arrayBuffer.call(file).then((bytes) => ({ bytes: tape.encoded(bytes) })));
      }
      return { key: keys.get(file), name: file.name, type: file.type, lastModified: file.lastModified };
    });
  }

  function filled(transfer, { files = [], texts = {} }) {
    for (const { key, name, ...options } of files) {
      if (!rebuilt.has(key)) rebuilt.set(key, new File([tape.decoded(tape.kept(key)?.bytes ?? "")], name, options));
      transfer.items.add(rebuilt.get(key));
    }
    for (const [type, text] of Object.entries(texts)) transfer.setData(type, text);
    return transfer;
  }

  /** Where the caret is, as numbers of characters from the element's start. */
  function selectionIn(element) {
    const selection = element.getRootNode().getSelection?.() ?? getSelection();
    if (!selection.rangeCount || !element.contains(selection.anchorNode)) return undefined;
    const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
    return [[startContainer, startOffset], [endContainer, endOffset]].map((end) => {
      const range = new Range();
      range.selectNodeContents(element);
      range.setEnd(...end);
      return range.toString().length;
    });
  }

  function select(element, ends) {
    const points = ends.flatMap((offset) => {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        if (offset <= walker.currentNode.length) return [walker.currentNode, offset];
        offset -= walker.currentNode.length;
      }
      return [element.lastElementChild ?? element, 0];
    });
    getSelection().setBaseAndExtent(...points);
  }

  return {
    /** What to add to an event's description. */
    carriedBy(event, target) {
      const transfer = event.dataTransfer ?? event.clipboardData;
      if (target.type === "file" && ["input", "change"].includes(event.type)) return { files: describeFiles(target.files) };
      if (target.isContentEditable && ["beforeinput", "keydown"].includes(event.type)) return { caret: selectionIn(target) };
      if (!transfer || !["drop", "paste"].includes(event.type) || tape.isSecret(target)) return {};
      const types = transfer.types.filter((type) => type !== "Files");
      return { files: describeFiles(transfer.files), texts: Object.fromEntries(types.map((type) => [type, transfer.getData(type)])) };
    },
    /** Puts it back. Gives what the event's constructor needs besides. */
    restoreCarried(data, target) {
      if (data.caret && String(data.caret) !== String(selectionIn(target))) select(target, data.caret);
      if (target.type === "file" && data.files) target.files = filled(new DataTransfer(), data).files;
      if (/^(paste|copy|cut)$/.test(data.type)) return { clipboardData: filled(new DataTransfer(), data) };
      if (!/^(drag|drop)/.test(data.type)) return {};
      if (data.type === "dragstart") dragged = new DataTransfer();
      const dataTransfer = dragged ?? filled(new DataTransfer(), data);
      if (data.type === "dragend") dragged = null;
      return { dataTransfer };
    },
    /** An editor follows the browser's own edits, and is thrown by new markup, which is the last resort. */
    editAsTyped(data, target) {
      const command = { insertText: "insertText", deleteContentBackward: "delete", deleteContentForward: "forwardDelete", insertParagraph: "insertParagraph" }[data.inputType];
      const textOf = (markup) => new DOMParser().parseFromString(markup, "text/html").body.textContent.trim();
      if (command && target.innerHTML !== data.html) document.execCommand(command, false, data.data);
      if (!command || textOf(data.html) !== target.textContent.trim()) target.innerHTML = data.html;
    },
  };
}
