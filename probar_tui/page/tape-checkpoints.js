// The tape's part for checkpoints. Each holds the pieces that have changed since the last; one that is gone is null.
(tape, inner) => {
  "use strict";
  // Hashing takes about 1 ms for each MB, so this rate costs about 2% of the time.
  const BYTES_PER_MS = 20_000;
  const [MIN_BYTES, MAX_BYTES] = [2 ** 20, 2 ** 23];
  const MAX_TOLD = 2000;
  let last = {};
  let windows = [];
  let polled = {};
  let hashedAt = -Infinity;

  const kindOf = (name) => name.slice(0, name.indexOf(" "));

  function delta(before, now) {
    const changes = {};
    for (const name in before) if (!(name in now)) changes[name] = null;
    for (const name in now) if (before[name] !== now[name]) changes[name] = now[name];
    return changes;
  }

  return {
    /** A plain test reads only the page. Markup is steady only in an app whose timing the tape controls. */
    takeCheckpoint(isThorough) {
      const budget = Math.min(MAX_BYTES, Math.max(MIN_BYTES, (inner.realNow() - hashedAt) * BYTES_PER_MS));
      const memory = tape.memoryChanges(isThorough ? budget : 0);
      if (Object.keys(memory).length) hashedAt = inner.realNow();
      const now = tape.pieces({ text: true, markup: tape.controlsAll(), canvas: isThorough });
      const changes = delta(last, now);
      last = now;
      return { ...changes, ...memory };
    },
    expectCheckpoint(changes) {
      windows = [];
      for (const [name, value] of Object.entries(changes)) {
        if (kindOf(name) === "memory") {
          tape.expectMemory(name, value);
          windows.push(name);
        } else if (value === null) delete last[name];
        else last[name] = value;
      }
    },
    /** [name, what it was, what it is] for each piece of these kinds that differs, and is not left out. */
    differences(kinds, leftOut) {
      const isCompared = (name) => kinds[kindOf(name)] && !leftOut.has(name);
      const now = tape.pieces(kinds);
      const found = Object.keys(delta(last, now)).filter(isCompared).map((name) => [name, last[name] ?? null, now[name] ?? null]);
      for (const name of windows.filter(isCompared)) {
        const how = tape.memoryDifference(name);
        if (how) found.push([name, "", how]);
      }
      return found.slice(0, MAX_TOLD);
    },
    /** For a page that runs by itself: what has changed since this was last called, or with `isFirst` all of it. */
    poll(kinds, isFirst) {
      const now = tape.pieces(kinds);
      const changes = delta(isFirst ? {} : polled, now);
      polled = now;
      return JSON.stringify([tape.name(), changes]);
    },
  };
}
