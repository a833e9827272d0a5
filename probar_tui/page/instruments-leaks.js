// The instruments' part for leaks. It keeps the live bytes of each stack that allocates.
//
// Taking a stack is slow. So past a share of the time, an allocation is sampled with a chance that grows with its size, and stands for
// as many as were passed over.
(now) => {
  "use strict";
  const BUDGET_MS = 16;
  const WINDOW_MS = 100;
  const MAX_SITES = 5000;
  const FRAMES = 40;
  const sites = new Map();
  const changed = new Set();
  let [everyBytes, spentMs, windowStart, seed] = [0, 0, 0, 1];

  function chance() {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return seed / 2 ** 32;
  }

  /** Is told of each stack that was taken. One through a large function can take milliseconds. */
  function pace(began) {
    const time = now();
    if (time - windowStart > WINDOW_MS) {
      if (spentMs < BUDGET_MS / 4) everyBytes = Math.floor(everyBytes / 2);
      [spentMs, windowStart] = [0, time];
    }
    spentMs += Math.min(time - began, BUDGET_MS / 8); // One pause of the machine's does not start the sampling.
    if (spentMs > BUDGET_MS) [everyBytes, spentMs, windowStart] = [Math.max(256, everyBytes * 2), BUDGET_MS / 2, time];
  }

  function siteHere() {
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = FRAMES;
    const { stack: whole } = new Error();
    Error.stackTraceLimit = limit;
    const stack = whole.split("\n").filter((line) => line.includes("wasm-function")).join("\n");
    if (!sites.has(stack) && sites.size < MAX_SITES) sites.set(stack, { id: sites.size, stack, bytes: 0, count: 0 });
    return sites.get(stack);
  }

  function change({ site, size, weight }, sign) {
    site.bytes += sign * size * weight;
    site.count += sign * weight;
    changed.add(site);
  }

  return {
    allocated() {
      const live = new Map();
      return (freed, block, size) => {
        const hasFailed = size !== 0 && block === 0;
        const gone = freed !== 0 && !hasFailed && live.get(freed);
        if (gone) {
          change(gone, -1);
          live.delete(freed);
        }
        const share = everyBytes ? Math.min(1, (size >>> 0) / everyBytes) : 1;
        if (block === 0 || (share < 1 && chance() >= share)) return;
        const began = now();
        const allocation = { site: siteHere(), size: size >>> 0, weight: 1 / share };
        pace(began);
        if (!allocation.site) return;
        live.set(block, allocation);
        change(allocation, 1);
      };
    },
    news() {
      const levels = [...changed].map((site) => {
        const stack = site.stack;
        site.stack = "";
        return [site.id, Math.round(site.bytes), Math.round(site.count), stack];
      });
      changed.clear();
      return levels.length ? [{ type: "live", at: now(), is_sampled: everyBytes > 0, levels }] : [];
    },
  };
}
