// Reports the size of each WebAssembly memory, and each growth with the function that was running.
function profile(report, counter) {
  "use strict";
  const POLL_MS = 100;
  const ALLOCATOR = /alloc|sbrk|grow|resize_heap|memalign|operator new|raw_vec|^\$?func\d/i;
  const every = setInterval.bind(globalThis);
  const clock = performance.now.bind(performance);
  const origin = performance.timeOrigin;
  const watched = new Set();
  const running = [];
  let made = 0;
  const tell = (one, facts) => report("memory", { number: one.number, size: one.size, at: origin + clock(), ...facts });
  const ended = new FinalizationRegistry((one) => (watched.delete(one), tell(one, { size: 0 })));

  function look(during, stack) {
    for (const one of watched) {
      const size = one.memory.deref()?.buffer.byteLength;
      if (size > one.size) tell(Object.assign(one, { size }), { text: during ?? running.at(-1) ?? "", stack });
    }
  }

  function watch(memory) {
    const known = [...watched].find((one) => one.memory.deref() === memory);
    if (known) return known;
    const one = { number: ++made, memory: new WeakRef(memory), size: memory.buffer.byteLength };
    watched.add(one);
    ended.register(memory, one);
    tell(one, {});
    return one;
  }

  // The size is read on the way in as well, or growth by an outer function would be blamed on an inner one.
  function guarded(name, work) {
    return function entry(...args) {
      look();
      running.push(name);
      try {
        return work(...args);
      } finally {
        look();
        running.pop();
      }
    };
  }

  function adopt(instance, imports) {
    const { exports } = instance;
    const given = Object.values(imports ?? {}).flatMap((values) => Object.values(values ?? {}));
    const [own, imported] = [Object.values(exports), given].map((all) => all.filter((one) => one instanceof WebAssembly.Memory));
    // A shared memory is counted where it was made, and not again in each thread.
    const [first] = own.filter((memory) => !imported.includes(memory)).map(watch);
    const counted = first ?? [...watched].find((one) => imported.includes(one.memory.deref()));
    if (counted && typeof exports[counter] === "function") counted.counter = new WeakRef(exports[counter]);
    look("the module's start");
  }

  const wrap = (owner, name, traps) => owner[name] && (owner[name] = new Proxy(owner[name], traps));
  globalThis[Symbol.for("probar.modules")].subscribe({ instance: adopt, export: guarded, memory: (memory, isImported) => isImported || watch(memory) });
  wrap(WebAssembly.Memory.prototype, "grow", {
    apply(real, self, args) {
      look();
      const before = Reflect.apply(real, self, args);
      const limit = Error.stackTraceLimit;
      Error.stackTraceLimit = 100;
      const { stack } = new Error();
      const frames = stack.split("\n").map((line) => [/^\s*(?:at (?:async )?)?([^@(]*?)\s*[@(]/.exec(line)?.[1], /wasm-function/.test(line)]);
      Error.stackTraceLimit = limit;
      const named = frames.filter(([name]) => name && !ALLOCATOR.test(name) && !/^(Object\.)?apply$/.test(name));
      const inside = named.find(([, isWasm]) => isWasm)?.[0].replace(/^.*\.wasm\.|::h[0-9a-f]{16}$/g, "");
      look(inside ?? running.at(-1) ?? named[0]?.[0] ?? "JavaScript", stack.slice(0, 50000));
      return before;
    },
  });

  every(() => {
    look();
    for (const one of watched) {
      try {
        const used = Number(one.counter?.deref()?.());
        if (used >= 0 && used <= one.size && used !== one.used) tell(Object.assign(one, { used }), { used });
      } catch {}
    }
  }, POLL_MS);
}
