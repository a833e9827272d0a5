// Signs that the app is in a state that it has not been in: a small number that is new at its address, or a new text.
// Coverage does not see a counter go up, nor a lock take its next digit. A sign is [place, value].
() => {
  "use strict";
  const WATCHED_WORDS = 2 ** 19;
  const EXACT_UP_TO = 40;
  const LARGEST = 4096;
  const MAX_CHANGES = 100;
  const MAX_MEMORIES = 4;
  const MAX_TOLD = 100000;
  const memories = [];
  const told = new Set();
  let changedNodes = [];

  globalThis[Symbol.for("probar.modules")]?.subscribe({
    memory: (memory) => memories.length < MAX_MEMORIES && memories.push({ memory, before: null }),
  });
  const observer = new MutationObserver((records) => (changedNodes = records.slice(0, MAX_CHANGES).map((record) => record.target)));
  observer.observe(document, { subtree: true, childList: true, characterData: true });

  /** A word that is large may be four bytes, of which one has changed. */
  function signOf(word, old) {
    if (word > 0 && word <= LARGEST) return [0, word <= EXACT_UP_TO ? word : 2 ** Math.ceil(Math.log2(word))];
    const lane = [0, 8, 16, 24].find((shift) => ((word ^ old) & ~(255 << shift)) === 0);
    const byte = (word >>> lane) & 255;
    return lane !== undefined && byte > 0 && byte <= EXACT_UP_TO && (word & 0xc0c0c0c0) === 0 ? [lane / 8, byte] : null;
  }

  function inMemory(watched, number) {
    const now = new Int32Array(watched.memory.buffer, 0, Math.min(WATCHED_WORDS, watched.memory.buffer.byteLength / 4));
    if (watched.before?.length !== now.length) watched.before = now.slice();
    const [{ before }, signs] = [watched, []];
    for (let at = 0; at < now.length; at++) {
      if (now[at] === before[at]) continue;
      const sign = signs.length < MAX_CHANGES && signOf(now[at], before[at]);
      if (sign) signs.push([`memory ${number} ${at * 4 + sign[0]}`, sign[1]]);
      before[at] = now[at];
    }
    return signs;
  }

  function inText() {
    const elements = changedNodes.splice(0).map((node) => (node instanceof Element ? node : node.parentElement));
    return elements.filter(Boolean).map((element) => [`text ${element.localName}#${element.id}`, element.textContent.slice(0, 100)]);
  }

  /** Those that this page has not given before. */
  return () => [...memories.flatMap(inMemory), ...inText()].filter((sign) => {
    const key = sign.join();
    return !told.has(key) && told.size < MAX_TOLD && told.add(key);
  });
}
