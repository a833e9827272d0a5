// The tape's part for checkpoints. Each holds the pieces that have changed since the last; one that is gone is null.
(tape) => {
  "use strict";
  const THOROUGH_BYTES = 2 ** 24;
  const MAX_TOLD = 2000;
  let last = {};
  let windows = [];
  let polled = {};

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
      const memory = tape.memoryChanges(isThorough ? THOROUGH_BYTES : 0);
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
