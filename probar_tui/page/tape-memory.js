// The tape's part for WebAssembly memory. It keeps a hash of each small block, and never the bytes, which may be secret.
// The page stands still while it hashes, so a checkpoint covers one window of each memory, and the next one the next.
(tape) => {
  "use strict";
  const BLOCK_WORDS = 64;
  const BLOCK_BYTES = BLOCK_WORDS * 4;
  const memories = [];

  globalThis[Symbol.for("probar.modules")]?.subscribe({
    memory: (memory) => memories.push({ ref: new WeakRef(memory), hashes: new Int32Array(0), next: 0 }),
  });

  /** It is 0 for a block of zeros, which so needs no entry. */
  function hashAt(words, start) {
    let [a, b] = [0, 0];
    for (let place = start; place < start + BLOCK_WORDS; place += 2) {
      a = Math.imul(((a << 13) | (a >>> 19)) ^ words[place], 0x9e3779b1);
      b = Math.imul(((b << 13) | (b >>> 19)) ^ words[place + 1], 0x85ebca77);
    }
    return a ^ b;
  }

  function hashesOf(known, blocks) {
    if (known.hashes.length < blocks) {
      const grown = new Int32Array(blocks);
      grown.set(known.hashes);
      known.hashes = grown;
    }
    return known.hashes;
  }

  /** For each memory: its size in blocks, the window, and runs of [first block, ...hashes] that have changed in it. */
  function memoryChanges(budgetBytes) {
    const found = {};
    const buffers = memories.map(({ ref }) => ref.deref()?.buffer);
    const share = Math.floor(budgetBytes / BLOCK_BYTES / Math.max(1, buffers.filter(Boolean).length));
    buffers.forEach((buffer, place) => {
      if (buffer && !(buffer instanceof ArrayBuffer)) tape.beyond("threads");
      if (!(buffer instanceof ArrayBuffer) || !share) return;
      const [known, blocks, runs] = [memories[place], buffer.byteLength / BLOCK_BYTES, []];
      const from = blocks > share && known.next < blocks ? known.next : 0;
      const to = (known.next = Math.min(blocks, from + share));
      const [hashes, words] = [hashesOf(known, blocks), new Int32Array(buffer, from * BLOCK_BYTES, (to - from) * BLOCK_WORDS)];
      for (let block = from, run = null; block < to; block++) {
        const hash = hashAt(words, (block - from) * BLOCK_WORDS);
        if (hash === hashes[block]) run = null;
        else if (run) run.push(hash);
        else runs.push((run = [block, hash]));
        hashes[block] = hash;
      }
      found[`memory ${place + 1}`] = { blocks, from, to, runs: JSON.stringify(runs) };
    });
    return found;
  }

  const expected = new Map();

  function expectMemory(name, { blocks, from, to, runs }) {
    const known = expected.get(name) ?? { hashes: new Int32Array(0) };
    const hashes = hashesOf(known, blocks);
    for (const [first, ...run] of JSON.parse(runs)) hashes.set(run, first);
    expected.set(name, Object.assign(known, { blocks, from, to }));
  }

  /** The address, where one byte alone explains the difference; else the block's range. */
  function firstAddress(buffer, block, wanted) {
    const hex = (address) => `0x${address.toString(16)}`;
    const words = new Int32Array(buffer.slice(block * BLOCK_BYTES, (block + 1) * BLOCK_BYTES));
    const bytes = new Uint8Array(words.buffer);
    for (const [place, now] of [...bytes].entries()) {
      for (let was = 0; was < 256; was++) {
        bytes[place] = was;
        if (hashAt(words, 0) === wanted) return `at ${hex(block * BLOCK_BYTES + place)}, which is ${now} and was ${was}`;
      }
      bytes[place] = now;
    }
    return `first between ${hex(block * BLOCK_BYTES)} and ${hex((block + 1) * BLOCK_BYTES - 1)}`;
  }

  /** How it differs from the last checkpoint's window; empty if it does not. */
  function memoryDifference(name) {
    const { blocks, from, to, hashes } = expected.get(name);
    const known = memories[name.split(" ")[1] - 1];
    if (!known) return "in that it was not made";
    const buffer = known.ref.deref()?.buffer;
    if (!buffer) return ""; // The app has let go of it. When that is collected is chance.
    const end = Math.min(to, buffer.byteLength / BLOCK_BYTES);
    const words = end > from ? new Int32Array(buffer, from * BLOCK_BYTES, (end - from) * BLOCK_WORDS) : null;
    for (let block = from; block < end; block++) {
      if (hashAt(words, (block - from) * BLOCK_WORDS) !== hashes[block]) return firstAddress(buffer, block, hashes[block]);
    }
    return buffer.byteLength === blocks * BLOCK_BYTES ? "" : `in size: it has ${buffer.byteLength} bytes, and had ${blocks * BLOCK_BYTES}`;
  }

  /** Recording goes on from what the replayed checkpoints have said. */
  function adoptMemory() {
    memories.forEach((known, place) => (known.hashes = expected.get(`memory ${place + 1}`)?.hashes ?? known.hashes));
  }

  return { memoryChanges, expectMemory, memoryDifference, adoptMemory };
}
