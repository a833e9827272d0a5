// The tape's part for the checkpoints of version 1 recordings: the page's state as named pieces, each a short text or a hash.
(tape) => {
  "use strict";
  const MAX_ELEMENTS = 200;
  const MAX_TEXT = 60;
  const memories = [];

  globalThis[Symbol.for("probar.modules")]?.subscribe({ memory: (memory) => memories.push(new WeakRef(memory)) });

  function hash(words) {
    let [a, b] = [words.length, 0x811c9dc5];
    for (let place = 0; place < words.length; place += 2) {
      a = Math.imul(((a << 13) | (a >>> 19)) ^ words[place], 0x9e3779b1);
      b = Math.imul(((b << 13) | (b >>> 19)) ^ words[place + 1], 0x85ebca77);
    }
    return `#${(a >>> 0).toString(36)}${(b >>> 0).toString(36)}`;
  }

  // Addresses differ from machine to machine.
  const portable = (text) => text.replace(/blob:[^\s"']+/g, "blob:").replaceAll(location.origin, "").replaceAll(location.host, "");
  const hashText = (text) => hash(new TextEncoder().encode(portable(text)));

  function pieces(isWanted) {
    const found = { "the address": tape.relative(location.href) };
    for (const element of [...document.querySelectorAll("body [id]:not(script, style, input, select, textarea)")].slice(0, MAX_ELEMENTS)) {
      const text = element.firstElementChild ? null : portable(element.textContent).replace(/\s+/g, " ").trim();
      if (text !== null) found[`#${CSS.escape(element.id)}`] = text.length > MAX_TEXT ? hashText(text) : `"${text}"`;
    }
    const fields = [...document.querySelectorAll("input, select, textarea")].filter((field) => field.type !== "file" && !tape.isSecret(field));
    found["the form fields"] = hashText(fields.map((field) => `${field.value}${field.checked}`).join("\0"));
    found["the page's markup"] = hashText((document.body?.outerHTML ?? "").replaceAll(' style=""', ""));
    memories.forEach((known, place) => {
      const buffer = known.deref()?.buffer;
      const name = `WebAssembly memory ${place + 1}`;
      if (buffer instanceof ArrayBuffer && isWanted(name)) found[name] = hash(new Int32Array(buffer));
    });
    return found;
  }

  let last = {};
  return {
    expect: (changes) => (last = Object.fromEntries(Object.entries({ ...last, ...changes }).filter(([, value]) => value !== null))),
    difference(kinds) {
      const found = pieces((name) => kinds.memory && name in last);
      const names = Object.keys(last).filter((name) => found[name] !== last[name] && kinds[name.startsWith("WebAssembly") ? "memory" : "text"]);
      const told = (name) => (/^["/]/.test(last[name]) ? `${name} is ${found[name] ?? "gone"}, and was ${last[name]}` : `${name} differ${name.endsWith("fields") ? "" : "s"}`);
      return names.filter((name) => name !== "the page's markup" || !names.some((other) => other[0] === "#")).slice(0, 3).map(told).join("; ");
    },
  };
}
