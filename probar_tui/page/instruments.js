// In a page or a worker: changes each module before it is compiled, and reports what its parts have measured.
// A part is a function of a clock. It gives news(), and any of instance(exports, facts), import(...) and allocated().
(report, options, rewrite, makers) => {
  "use strict";
  const modules = globalThis[Symbol.for("probar.modules")];
  if (!modules) return;
  const FLUSH_MS = 100;
  const MAX_KEPT_BYTES = 2 ** 26;
  // Imports a.a and a.b, and exports them as a and b: a table takes only a module's own functions.
  const ADAPTER = "AGFzbQEAAAABCgJgAABgA39/fwACDQIBYQFhAAABYQFiAAEHCQIBYQAAAWIAAQ==";
  const { Module, Instance } = modules.natives;
  const { validate } = WebAssembly;
  // Taken before a recording wraps it, which would count this call as one of the app's.
  const { arrayBuffer } = Response.prototype;
  const clock = performance.now.bind(performance);
  const origin = performance.timeOrigin;
  const parts = makers.map((make) => make(() => origin + clock()));
  const kept = new Map();
  const factsOf = new WeakMap();
  let hasModule = false;

  const tell = (facts) => report("instrument", { facts });
  function flush() {
    for (const facts of parts.flatMap((part) => part.news())) tell(facts);
  }

  const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
    for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? 0xedb88320 ^ (byte >>> 1) : byte >>> 1;
    return byte;
  });
  function markOf(bytes) {
    let crc = -1;
    for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
    return `${bytes.length}-${~crc >>> 0}`;
  }

  /** The bytes to compile. What cannot be changed runs as it is. */
  function changed(source, url) {
    const bytes = ArrayBuffer.isView(source) ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source);
    const mark = markOf(bytes);
    const copy = bytes.slice();
    if (options.patch) {
      if (options.patch.mark !== mark) return source;
      copy.set(options.patch.bytes, options.patch.offset);
      tell({ type: "patched", is_valid: validate(copy) });
      return copy;
    }
    if (copy.length <= options.leastBytes || !validate(copy)) return source;
    if (!url && copy.length <= MAX_KEPT_BYTES && kept.size < 20) kept.set(mark, copy);
    try {
      const rewritten = rewrite(copy, { ...options, mark }).bytes;
      if (!validate(rewritten)) throw new Error("this browser refuses it with probes in it");
      tell({ type: "module", mark, url });
      return rewritten;
    } catch (error) {
      tell({ type: "module", mark, url, why: error.message });
      return source;
    }
  }

  async function streamed(name, [source, ...rest], proceed) {
    const response = await source;
    const isSound = response instanceof Response && response.ok && response.headers.get("content-type") === "application/wasm";
    if (!isSound) return proceed(name, [response, ...rest]);
    return proceed(name.replace("Streaming", ""), [changed(await arrayBuffer.call(response), response.url), ...rest]);
  }

  function compile(name, args, proceed) {
    const [source, ...rest] = args;
    if (name.endsWith("Streaming")) return streamed(name, args, proceed);
    const isBytes = ArrayBuffer.isView(source) || source instanceof ArrayBuffer;
    if (!isBytes || name === "Instance" || name === "Memory") return proceed(name, args);
    try {
      return proceed(name, [changed(source, ""), ...rest]);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      tell({ type: "unmeasured", why: "With probes, a module is too large to be compiled at once on the page's thread." });
      return proceed(name, args);
    }
  }

  function newHooks() {
    const allocated = parts.find((part) => part.allocated)?.allocated() ?? (() => {});
    const adapter = new Module(Uint8Array.from(atob(ADAPTER), (character) => character.charCodeAt(0)));
    return new Instance(adapter, { a: { a: flush, b: allocated } }).exports;
  }

  /** The app sees only the exports that it had. */
  function adopt(instance, _imports, module) {
    hasModule = true;
    const all = instance.exports;
    if (!all["probar:hooks"]) return;
    if (!factsOf.has(module)) factsOf.set(module, JSON.parse(new TextDecoder().decode(Module.customSections(module, "probar")[0])));
    const own = Object.fromEntries(Object.entries(all).filter(([name]) => !name.startsWith("probar:")));
    Object.defineProperty(instance, "exports", { value: Object.freeze(Object.setPrototypeOf(own, null)), configurable: true });
    const facts = factsOf.get(module);
    const { a, b } = newHooks();
    [a, b].forEach((hook, slot) => all["probar:hooks"].set(slot, hook));
    all["probar:ready"].value = 1;
    for (const part of parts) part.instance?.(all, facts);
    tell({ type: "instance", ...facts });
  }

  const rewrites = options.patch || options.covers || options.followsAllocator;
  modules.subscribe({
    isInnermost: true,
    around: (name, args, proceed) => (rewrites ? compile(name, args, proceed) : proceed(name, args)),
    instance: adopt,
    import: (...facts) => parts.find((part) => part.import)?.import(...facts),
  });
  if (!parts.length) return;

  // A worker is often ended as soon as it has answered, and a page may leave.
  const flushesFirst = { apply: (native, self, args) => (flush(), Reflect.apply(native, self, args)) };
  if (typeof document === "undefined") {
    for (const name of ["postMessage", "close"].filter((method) => globalThis[method])) globalThis[name] = new Proxy(globalThis[name], flushesFirst);
  } else {
    for (const event of ["beforeunload", "pagehide"]) addEventListener(event, flush);
  }
  setInterval(flush, FLUSH_MS);

  function answer({ round, wanted }) {
    flush();
    for (const mark of wanted.filter((candidate) => kept.has(candidate))) {
      const bytes = kept.get(mark);
      let text = "";
      for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
      tell({ type: "bytes", mark, content: btoa(text) });
      kept.delete(mark);
    }
    if (hasModule) tell({ type: "collected", round });
  }
  Object.defineProperty(globalThis, Symbol.for("probar.flush"), { value: flush });
  const channel = new BroadcastChannel("__probar-instruments");
  channel.onmessage = ({ data }) => answer(data);
  const collect = (request) => (channel.postMessage(request), answer(request));
  Object.defineProperty(globalThis, Symbol.for("probar.collect"), { value: collect });
}
