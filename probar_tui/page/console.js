// Keeps the lines that a page and its workers log, for the condition console_contains(). Returns `send` with a `keep`.
(send) => {
  "use strict";
  const MAX_CHARS = 5e6;
  const lines = [];
  let chars = 0;

  function contains(wanted) {
    const matches = (line) => (wanted instanceof RegExp ? line.search(wanted) >= 0 : line.includes(wanted));
    if (lines.some(matches)) return true;
    if (chars > MAX_CHARS) throw new Error("the page has logged more than the 5 million characters that are kept");
    return false;
  }

  const KEY = Symbol.for("probar.console");
  if (!globalThis[KEY]) Object.defineProperty(globalThis, KEY, { value: { contains } });
  return Object.assign(send, {
    keep(line) {
      chars += line.length + 1;
      if (chars <= MAX_CHARS) lines.push(line);
    },
  });
}
