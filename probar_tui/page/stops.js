// For the source debugger, in a page or a worker. It stops as each module is instantiated, so that breakpoints are set
// before the module runs. In a worker, which has no tape, it also takes the time of each stop off the clocks.
(function hookStops() {
  "use strict";
  const KEY = Symbol.for("probar.stops");
  if (globalThis[KEY]) return;
  let stoppedMs = 0;

  function probarModuleIsReady() {
    // eslint-disable-next-line no-debugger
    debugger;
  }
  globalThis[Symbol.for("probar.modules")]?.subscribe({ module: probarModuleIsReady, instance: probarModuleIsReady });

  if (typeof document === "undefined") {
    const earlier = { apply: (native, self, args) => Reflect.apply(native, self, args) - Math.round(stoppedMs) };
    Performance.prototype.now = new Proxy(Performance.prototype.now, earlier);
    Date.now = new Proxy(Date.now, earlier);
  }

  function skip(ms) {
    stoppedMs += ms;
    globalThis.__probarTape?.skip(ms);
  }
  Object.defineProperty(globalThis, KEY, { value: { skip } });
})();
