// Times the app from inside its page, so that the time that the driver takes to click is no part of a figure.
() => {
  "use strict";
  const now = performance.now.bind(performance);
  const totals = {};
  const add = (name, ms) => (totals[name] = (totals[name] ?? 0) + ms);

  function timed(name, work) {
    const began = now();
    const done = (value) => (add(name, now() - began), name === "instantiate" && (totals.boot ??= now()), value);
    const value = work();
    return value instanceof Promise ? value.then(done) : done(value);
  }
  // One call that compiles and instantiates is made as two, to tell the times apart.
  async function inTwo(compiler, [source, imports, options], proceed) {
    const module = await timed("compile", () => proceed(compiler, [source, options]));
    return { module, instance: await timed("instantiate", () => proceed("instantiate", [module, imports])) };
  }
  globalThis[Symbol.for("probar.modules")].subscribe({
    around(name, args, proceed) {
      if (name === "Memory") return proceed(name, args);
      if (name === "instantiateStreaming") return inTwo("compileStreaming", args, proceed);
      if (name === "instantiate" && !(args[0] instanceof WebAssembly.Module)) return inTwo("compile", args, proceed);
      return timed(/^instan/i.test(name) ? "instantiate" : "compile", () => proceed(name, args));
    },
  });

  // The spans in which the app handled input. One ends when the last listener, or failing that the next task, has run.
  let spans = [];
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => spans.forEach((span) => (span.end ??= now()));
  for (const type of "pointerdown pointerup pointermove mousedown mouseup click keydown keyup input change wheel touchstart touchmove touchend".split(" ")) {
    const begin = () => {
      const span = { start: now() };
      port1.onmessage();
      spans.push(span);
      addEventListener(type, () => (span.end ??= now()), { once: true, passive: true });
      port2.postMessage(0);
    };
    addEventListener(type, begin, { capture: true, passive: true });
  }

  // What the app does after an `await` is in no listener. It shows as a change to the page, or as a long task.
  let busyUntil = 0;
  new MutationObserver(() => (busyUntil = now())).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  const noteTasks = (tasks) => tasks.forEach(({ startTime, duration }) => (busyUntil = Math.max(busyUntil, startTime + duration)));
  const longTasks = new PerformanceObserver((list) => noteTasks(list.getEntries()));
  longTasks.observe({ type: "longtask" });

  const entries = [0];
  let taken = 0;
  return {
    entered: () => entries.push(now()),
    /** A condition does not hold yet. */
    stillWaiting: () => (busyUntil = now()),
    /** The run has waited for the result of the last input, which so took until the app's last sign of work. */
    awaited() {
      noteTasks(longTasks.takeRecords());
      const span = spans.at(-1);
      if (span) span.end = Math.max(span.end ?? span.start, busyUntil);
    },
    /** The app's time in the step that just ended, which entered so many states; null if it cannot be told. */
    lap(states) {
      const [previous, arrival] = [entries[taken], states ? entries[(taken = Math.min(taken + states, entries.length - 1))] : 0];
      const handled = spans.map(({ start, end }) => [start, end ?? now()]);
      spans = [];
      if (!handled.length) return arrival > previous ? arrival - previous : null;
      handled.at(-1)[1] = Math.max(handled.at(-1)[1], arrival);
      return handled.reduce((sum, [start, end]) => sum + end - start, 0);
    },
    figures() {
      const measures = {};
      for (const { name, duration } of performance.getEntriesByType("measure")) (measures[name] ??= []).push(duration);
      // A fixed piece of work, whose time tells how busy the machine is.
      const began = now();
      let sum = 0;
      for (let step = 0; step < 1e7; step++) sum = (sum + step) ^ (sum >>> 3);
      return { totals, measures, pace: now() - began, sum };
    },
  };
}
