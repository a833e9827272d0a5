// Reports what a page or worker logs, throws and instantiates, and changes none of it.
// In a page, `send` takes each report. A worker passes its own to the pages over a BroadcastChannel.
function watch(send, hasPolicy, profile, program, ownPlace) {
  "use strict";
  const MAX_PER_S = 200;
  const MAX_CHARS = 4000;
  const MAX_STACK_CHARS = 50000;
  const MAX_REPEATS_PER_S = 20;
  const repeats = new Map();
  const MAX_NAMES = 5000;
  const LAST_LINES = 30;
  const WORKER_GRACE_MS = 250;
  const inWorker = typeof document === "undefined";
  const later = setTimeout.bind(globalThis);
  const now = performance.now.bind(performance);
  const context = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const source = inWorker ? location.href.slice(0, 500) : "";
  const started = new Set();
  const channel = new BroadcastChannel("__probar");
  if (Error.stackTraceLimit === 10) Error.stackTraceLimit = 100; // A runtime's frames must not crowd out the app's.
  let sent = 0;
  let chatter = 0;

  function report(kind, facts) {
    const message = { ...facts, kind, source, id: `${context}/${++sent}` };
    try {
      if (send) send(message);
      else channel.postMessage(message);
    } catch {}
  }

  channel.onmessage = ({ data }) => {
    if (data.kind === "hello") started.add(data.source);
    // Every page of the origin hears every worker; the server drops the copies.
    if (send && window === top) send(data), data.kind === "log" && send.keep?.(data.text);
  };

  // A page that logs in a loop costs a fixed amount. Errors have an allowance beyond the rest.
  function mayChatter(allowance) {
    if (!chatter) later(endSecond, 1000);
    if (chatter < allowance) return ++chatter;
    dropped++;
    return false;
  }
  let dropped = 0;
  const lastDropped = [];
  function endSecond() {
    // A runtime's last words come after all else that it prints, so the last lines that were dropped are sent late.
    dropped -= lastDropped.length;
    if (dropped) report("log", { level: "info", text: `… and ${dropped} more lines in that second` });
    for (const [level, values] of lastDropped.splice(0)) report("log", { level, ...told(values) });
    chatter = dropped = 0;
  }

  // Getters are not called: logging an object must not run the app's code.
  function show(value, depth = 0) {
    if (typeof value === "string") return depth ? JSON.stringify(value.slice(0, 200)) : value;
    if (typeof value === "function") return `function ${value.name}`;
    if (value === null || typeof value !== "object") return String(value);
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (globalThis.WebAssembly?.Exception && value instanceof WebAssembly.Exception) return `WebAssembly.Exception ${value.message ?? ""}`.trim();
    if (value instanceof Date || value instanceof RegExp || value instanceof URL) return String(value);
    const name = value.constructor?.name ?? "Object";
    if (ArrayBuffer.isView(value)) return `${name}(${value.length ?? value.byteLength})`;
    if (depth > 1) return Array.isArray(value) ? "[…]" : "{…}";
    const some = (items, total) => items.join(", ") + (total > items.length ? ", …" : "");
    if (Array.isArray(value)) return `[${some(value.slice(0, 20).map((item) => show(item, depth + 1)), value.length)}]`;
    if (value instanceof Map || value instanceof Set) {
      const items = [];
      for (const [key, item] of value.entries()) {
        if (items.push(value instanceof Set ? show(key, depth + 1) : `${show(key, depth + 1)} => ${show(item, depth + 1)}`) === 20) break;
      }
      return `${name}(${value.size}) {${some(items, value.size)}}`;
    }
    const keys = Object.keys(value);
    const pairs = keys.slice(0, 20).map((key) => {
      const property = Object.getOwnPropertyDescriptor(value, key);
      return `${key}: ${"value" in property ? show(property.value, depth + 1) : "(getter)"}`;
    });
    return `${name === "Object" ? "" : `${name} `}{${some(pairs, keys.length)}}`;
  }

  function format([first, ...rest]) {
    const fill = (mark) => (mark === "%%" ? "%" : !rest.length ? mark : mark === "%c" ? (rest.shift(), "") : show(rest.shift()));
    const head = typeof first === "string" && rest.length ? first.replace(/%[sdifoOc%]/g, fill) : show(first);
    return [head, ...rest.map((value) => show(value))].join(" ");
  }

  // In a worker, this program is written after the worker's own script, under the same address.
  const [, ownFile, ownLine] = /([^\s(@]+):(\d+):\d+\)?$/m.exec(ownPlace) ?? [];
  const isOwnFrame = (frame) => ((found) => found?.[1] === ownFile && Number(found?.[2]) >= ownLine - 1)(/([^\s(@]+):(\d+):\d+\)?$/.exec(frame));
  const withoutOwnFrames = (stack) => (inWorker ? stack.split("\n").filter((frame) => !isOwnFrame(frame)).join("\n") : stack);

  function told(values) {
    try {
      const text = values.length ? format(values) : "";
      const [message, rustStack] = text.split("\n\nStack:\n", 2);
      const stack = values.find((value) => typeof value?.stack === "string")?.stack ?? rustStack ?? "";
      return { text: message.slice(0, MAX_CHARS), stack: withoutOwnFrames(stack).slice(0, MAX_STACK_CHARS) };
    } catch {
      return { text: "(a value that cannot be shown)", stack: "" };
    }
  }

  function wrap(owner, name, traps) {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], traps);
  }

  const LEVELS = { debug: "debug", log: "log", info: "info", warn: "warn", error: "error", trace: "log", table: "log", dir: "log", assert: "error" };
  for (const [name, level] of Object.entries(LEVELS)) {
    wrap(console, name, {
      apply(real, self, args) {
        if (!(name === "assert" && args[0])) {
          const values = name === "assert" ? ["Assertion failed:", ...args.slice(1)] : args;
          send?.keep?.(told(values).text);
          if (mayChatter(level === "error" ? 2 * MAX_PER_S : MAX_PER_S)) report("log", { level, ...told(values) });
          else if (lastDropped.push([level, values]) > LAST_LINES) lastDropped.shift();
        }
        return Reflect.apply(real, self, args);
      },
    });
  }

  const timers = new Map();
  wrap(console, "time", { apply: (real, self, args) => (timers.size < 1000 && timers.set(args[0] ?? "default", now()), Reflect.apply(real, self, args)) });
  wrap(console, "timeEnd", {
    apply(real, self, args) {
      const label = args[0] ?? "default";
      const began = timers.get(label);
      if (timers.delete(label) && mayChatter(MAX_PER_S)) report("log", told([label, `${(now() - began).toFixed(1)} ms`]));
      return Reflect.apply(real, self, args);
    },
  });

  // An app may handle an error and say so with preventDefault(), which is known only after its own listeners.
  function uncaught(event, facts) {
    // The driver passes on each error, and an app that throws on every tick would bury it. Repeats add nothing.
    if (globalThis.__probarDriven && !inWorker) {
      if (!repeats.size) later(() => repeats.clear(), 1000);
      const key = facts.text + facts.stack;
      repeats.set(key, (repeats.get(key) ?? 0) + 1);
      if (repeats.get(key) > MAX_REPEATS_PER_S) return event.preventDefault();
    }
    if (mayChatter(2 * MAX_PER_S)) later(() => report("uncaught", { ...facts, handled: event.defaultPrevented }));
  }
  const place = (event) => (event.filename ? `at ${event.filename.slice(0, 500)}:${event.lineno}:${event.colno}` : "");
  const fromWorkers = new Set();
  const tools = { report, told, wrap, later, mayChatter, program, profile, hasPolicy, describe: () => undefined };
  const thrown = (value) => ({ ...told([value]), ...tools.describe(value) });
  function onError(event) {
    if (!(event instanceof ErrorEvent)) {
      const url = event.target?.currentSrc || event.target?.src || event.target?.href || "";
      const facts = { text: event.target?.localName, handled: event.target?.async === true, type: event.target?.integrity ? "integrity" : "" };
      if (mayChatter(2 * MAX_PER_S)) report("unloaded", { url: String(url).slice(0, 500), ...facts });
    } else if (!fromWorkers.delete(event.message)) {
      const cause = event.error instanceof ErrorEvent ? event.error : event; // Emscripten throws a worker's event.
      const { text, stack } = thrown(cause.error ?? cause.message.replace(/^Uncaught /, ""));
      const type = globalThis.DedicatedWorkerGlobalScope ? "cancellable" : ""; // By whoever started the worker.
      uncaught(event, { text, type, stack: /:\d+:\d+|wasm-function/.test(stack) ? stack : place(cause) });
    }
  }
  addEventListener("error", onError, true);
  addEventListener("unhandledrejection", (event) => uncaught(event, thrown(event.reason)));

  // Chromium tells no listener of an error that its own JSON parser made, so a script makes it again.
  wrap(Response.prototype, "json", {
    apply: (real, reply, args) =>
      Reflect.apply(real, reply, args).catch((error) => {
        if (error?.name !== "SyntaxError") throw error;
        if (mayChatter(2 * MAX_PER_S)) report("unparsed", { url: reply.url.slice(0, 500), status: reply.status, ...told([error]) });
        throw new SyntaxError(error.message);
      }),
  });

  addEventListener("securitypolicyviolation", ({ disposition, blockedURI, effectiveDirective, sourceFile }) => {
    if (disposition !== "enforce" || (blockedURI !== "wasm-eval" && `${blockedURI} ${sourceFile}`.includes("/__probar/"))) return;
    if (mayChatter(2 * MAX_PER_S)) report("csp", { url: blockedURI.slice(0, 500), text: effectiveDirective });
  });
  if (typeof ReportingObserver === "function") {
    const blocked = (body) => body.disposition === "enforce" && report("coep", { url: body.blockedURL.slice(0, 500) });
    new ReportingObserver((found) => found.slice(0, 20).forEach((one) => blocked(one.body.toJSON())), { types: ["coep"], buffered: true }).observe();
  }

  function provided(imports) {
    const modules = Object.entries(imports ?? {}).map(([name, values]) => {
      const names = Object.getOwnPropertyNames(values ?? {}).filter((key) => values[key] !== undefined);
      return [name, names];
    });
    const total = modules.reduce((sum, [, names]) => sum + names.length, 0);
    return total <= MAX_NAMES && JSON.stringify(modules).length < 200000 ? Object.fromEntries(modules) : undefined;
  }

  // Where each module came from: a response's address, or the size and first bytes of a buffer.
  const origins = new WeakMap();
  function originOf(input) {
    if (input instanceof WebAssembly.Module) return origins.get(input) ?? {};
    if (typeof input?.then === "function" || input instanceof Response) {
      const origin = {};
      const note = (reply) => Object.assign(origin, { url: reply.url.slice(0, 500), status: reply.status, type: reply.headers.get("content-type") ?? "" });
      Promise.resolve(input).then(note).catch(() => {});
      return origin;
    }
    try {
      const bytes = ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
      return { size: bytes.length, head: String.fromCharCode(...bytes.subarray(0, 64)) };
    } catch {
      return {};
    }
  }

  function attempt(run, [input, imports, options]) {
    const origin = originOf(input);
    const constants = (options ?? imports)?.importedStringConstants;
    if (typeof constants === "string") origin.constants = constants;
    const speaks = mayChatter(2 * MAX_PER_S);
    if (speaks) report("compiling", {});
    function done(made) {
      const module = made instanceof WebAssembly.Module ? made : made.module;
      if (module) origins.set(module, origin);
      if (speaks) report(made === module ? "compiled" : "instantiated", { ...origin, provided: imports?.a && provided({ a: imports.a }) });
      return made;
    }
    function failed(error) {
      try {
        if (speaks) report("refused", { ...origin, ...told([error]), provided: provided(imports) });
      } catch {}
      throw error;
    }
    let made;
    try {
      made = run();
    } catch (error) {
      failed(error);
    }
    return made instanceof Promise ? made.then(done, failed) : done(made);
  }
  const modules = globalThis[Symbol.for("probar.modules")];
  modules?.subscribe({ around: (name, args, proceed) => (name === "Memory" ? proceed(name, args) : attempt(() => proceed(name, args), args)) });

  // The server cannot reach a worker made from a Blob, so a second blob loads this file and then the first.
  const blobs = new Map();
  const loaders = new WeakMap();
  const addressOf = ((create) => (parts) => create(new Blob(parts, { type: "text/javascript" })))(URL.createObjectURL);
  wrap(URL, "createObjectURL", {
    apply(real, self, args) {
      const url = Reflect.apply(real, self, args);
      if (args[0] instanceof Blob) blobs.set(url, args[0]);
      return url;
    },
  });
  wrap(URL, "revokeObjectURL", { apply: (real, self, args) => (blobs.delete(args[0]), Reflect.apply(real, self, args)) });
  function withWatch(url, type) {
    const blob = blobs.get(url);
    // A Content-Security-Policy may allow a blob as a worker, and not as the worker's import.
    if (!blob || inWorker || hasPolicy || document.querySelector('meta[http-equiv="Content-Security-Policy" i]')) return null;
    if (!loaders.has(blob)) {
      const parts = [addressOf([`(${program})(null, false, ${profile});`]), addressOf([blob])].map((one) => JSON.stringify(one));
      const module = addressOf(parts.map((one) => `import ${one};`));
      loaders.set(blob, { module, classic: addressOf([`importScripts(${parts});`]) });
    }
    return loaders.get(blob)[type === "module" ? "module" : "classic"];
  }

  const addresses = new WeakMap();
  if (profile) {
    wrap(globalThis.Worker?.prototype, "terminate", {
      apply: (real, self, args) => (addresses.has(self) && report("terminated", { url: addresses.get(self) }), addresses.delete(self), Reflect.apply(real, self, args)),
    });
    profile(report);
  }

  for (const name of ["Worker", "SharedWorker"]) {
    wrap(globalThis, name, {
      construct(real, [script, ...rest], target) {
        const loader = name === "Worker" && withWatch(String(script), rest[0]?.type);
        const worker = Reflect.construct(real, [loader || script, ...rest], target);
        const url = new URL(loader || script, inWorker ? location.href : document.baseURI).href.slice(0, 500);
        report("worker", { url, type: name === "SharedWorker" ? "shared" : "" });
        if (profile && name === "Worker") addresses.set(worker, url);
        worker.addEventListener("error", (event) => {
          if (event.message && fromWorkers.size < 100) fromWorkers.add(event.message);
          const facts = { url, text: (event.message ?? "").replace(/^Uncaught /, "").slice(0, MAX_CHARS), stack: place(event) };
          // A worker that got as far as its first line has reported its own error, with the stack.
          later(() => (event.message && started.has(url)) || report("worker_failed", facts), WORKER_GRACE_MS);
        });
        return worker;
      },
    });
  }

  let controller = "";
  try {
    controller = navigator.serviceWorker?.controller?.scriptURL ?? "";
    wrap(globalThis.ServiceWorkerContainer?.prototype, "register", {
      apply: (real, self, args) => (report("registers", { url: String(URL.parse?.(args[0], document.baseURI) ?? "").slice(0, 500) }), Reflect.apply(real, self, args)),
    });
  } catch {}
  const standing = { isolated: globalThis.crossOriginIsolated === true, secure: isSecureContext };
  report("hello", { ...standing, url: location.href.slice(0, 500), age_ms: now(), at: Date.now() - now(), text: controller, type: profile ? "profiled" : "", top: !inWorker && window === top });
  return tools;
}
