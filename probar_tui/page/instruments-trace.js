// The instruments' part for --trace. It times each call of an import, and keeps the first ones, and then the slow ones.
(now) => {
  "use strict";
  const FIRST_CALLS = 30000;
  const MAX_CALLS = 50000;
  const SLOW_MS = 1;
  const totals = new Map();
  let [calls, requests, kept] = [[], [], 0];

  const observer = new PerformanceObserver((list) => requests.push(...list.getEntries()));
  observer.observe({ type: "resource", buffered: true });

  return {
    import(namespace, name, fn) {
      if (/^\d+$/.test(fn.name) && String(fn).includes("[native code]")) return undefined; // Another module's function.
      // An optimised build has one or two letters for each name, and its function may still have the long one.
      const label = name.length <= 2 && fn.name.length > 2 ? fn.name : `${namespace}.${name}`;
      if (!totals.has(label)) totals.set(label, { count: 0, ms: 0, longest: 0 });
      const total = totals.get(label);
      function timed(...args) {
        const start = now();
        try {
          return fn(...args);
        } finally {
          const ms = now() - start;
          total.count++;
          total.ms += ms;
          if (ms > total.longest) total.longest = ms;
          if (kept < (ms < SLOW_MS ? FIRST_CALLS : MAX_CALLS)) kept += Math.sign(calls.push([label, start, ms]));
        }
      }
      return Object.defineProperty(timed, "name", { value: fn.name });
    },
    news() {
      const counted = [...totals].filter(([, total]) => total.count).map(([label, total]) => {
        const row = [label, total.count, total.ms, total.longest];
        Object.assign(total, { count: 0, ms: 0, longest: 0 });
        return row;
      });
      const fetched = [...requests, ...observer.takeRecords()]
        .filter(({ name }) => !name.includes("/__probar/"))
        .map(({ name, startTime, duration }) => [name.slice(0, 500), performance.timeOrigin + startTime, duration]);
      const facts = { type: "calls", totals: counted, calls, requests: fetched };
      [calls, requests] = [[], []];
      return counted.length || fetched.length ? [facts] : [];
    },
  };
}
