// The instruments' part for coverage. It reports the words of each module's probes that have changed.
() => {
  "use strict";
  const MAX_INSTANCES = 16;
  const instances = [];
  const told = new Map();
  const owed = [];

  function changesOf(instance) {
    const { exports, mark } = instance;
    const count = exports["probar:count"]();
    if (count === instance.count) return [];
    instance.count = count;
    const [known, words] = [told.get(mark), []];
    instance.globals.forEach((global, place) => {
      if (global.value & ~known[place]) words.push([place, (known[place] |= global.value) >>> 0]);
    });
    return words.length ? [{ type: "reached", mark, words }] : [];
  }

  return {
    instance(exports, { mark, words }) {
      if (!told.has(mark)) told.set(mark, new Int32Array(words));
      const globals = Array.from({ length: words }, (_, place) => exports[`probar:${place}`]);
      // An app that makes an instance for each job must be able to get its memory back.
      if (instances.push({ exports, mark, globals, count: 0 }) > MAX_INSTANCES) {
        const [dropped] = instances.splice(MAX_INSTANCES / 2, 1);
        owed.push(...changesOf(dropped));
      }
    },
    news: () => [...owed.splice(0), ...instances.flatMap(changesOf)],
  };
}
