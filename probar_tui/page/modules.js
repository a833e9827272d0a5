// The one place that hears of every WebAssembly module, instance and memory, in a page, a frame or a worker.
// Calling it again does nothing. Other scripts find it at globalThis[Symbol.for("probar.modules")].
//
// A subscriber is an object with any of these:
//   around(name, args, proceed)  Stands in for a call of WebAssembly[name]; proceed(name, args) makes the real one.
//                                A later subscriber is further out: it sees the call first, and the result last.
//   module(module)               A module has been compiled.
//   memory(memory, isImported)   A memory has been made, or is exported and was not seen before. Comes once for each.
//   isInnermost                  It comes before all others, so they see the app's own calls and exports.
//   instance(instance, imports, module)  An instance has been made. The app has not been given it yet.
//   import(namespace, name, fn)  May return a function for the module to import in place of `fn`.
//   export(name, fn, imports)    May return a function for the app to get in place of `fn`.
//
// WebAssembly takes only a module's own functions in some places, and passes v128 and suspends only between them. So
// wherever the app hands a stand-in for an export back to WebAssembly, the real function goes in its place.
(function hookModules() {
  "use strict";
  const KEY = Symbol.for("probar.modules");
  if (globalThis[KEY] || typeof WebAssembly === "undefined") return;

  const FUNCTIONS = ["compile", "compileStreaming", "instantiate", "instantiateStreaming"];
  const CONSTRUCTORS = ["Module", "Instance", "Memory"];
  const natives = Object.fromEntries([...FUNCTIONS, ...CONSTRUCTORS].map((name) => [name, WebAssembly[name]]));
  const subscribers = [];
  const knownMemories = new WeakSet();

  function tell(event, ...facts) {
    for (const subscriber of subscribers) subscriber[event]?.(...facts);
  }

  const realOf = new WeakMap();
  const standInOf = new WeakMap();
  const real = (value) => realOf.get(value) ?? value;
  const isObject = (value) => Object(value) === value;

  /** The engine reads each import once, through this, so the app's getters and proxies run as they would have. */
  function linkable(imports) {
    if (!isObject(imports)) return imports;
    const reading = (read) => new Proxy({}, { get: (_target, key) => read(key) });
    return reading((namespace) => {
      const values = imports[namespace];
      if (!isObject(values)) return values;
      return reading((name) => {
        const value = values[name];
        if (typeof value !== "function" || realOf.has(value)) return real(value);
        return subscribers.reduce((fn, subscriber) => subscriber.import?.(namespace, name, fn) ?? fn, value);
      });
    });
  }

  function standInFor(name, fn, imports) {
    if (typeof fn !== "function") return fn;
    if (standInOf.has(fn)) return standInOf.get(fn);
    const outer = subscribers.reduce((inner, subscriber) => subscriber.export?.(name, inner, imports) ?? inner, fn);
    if (outer === fn) return fn;
    const standIn = (...args) => outer(...args.map(real));
    realOf.set(standIn, fn);
    standInOf.set(fn, standIn);
    return Object.defineProperties(standIn, { name: { value: fn.name }, length: { value: fn.length } });
  }

  function replaceExports(instance, imports) {
    const entries = Object.entries(instance.exports).map(([name, value]) => [name, standInFor(name, value, imports)]);
    if (!entries.some(([, value]) => realOf.has(value))) return;
    guardTables();
    const exports = Object.setPrototypeOf(Object.fromEntries(entries), null);
    Object.defineProperty(instance, "exports", { value: Object.freeze(exports) });
  }

  let areTablesGuarded = false;
  function guardTables() {
    if (areTablesGuarded) return;
    areTablesGuarded = true;
    const tables = WebAssembly.Table.prototype;
    const traps = {
      apply: (native, self, args) => Reflect.apply(native, self, args.map(real)),
      construct: (native, args, target) => Reflect.construct(native, args.map(real), target),
    };
    for (const [owner, names] of [
      [tables, ["set", "grow"]],
      [WebAssembly, ["promising", "Table", "Global"]],
    ]) {
      for (const name of names.filter((candidate) => owner[candidate])) owner[name] = new Proxy(owner[name], traps);
    }
    // Emscripten looks an export up in the table by its identity.
    tables.get = new Proxy(tables.get, {
      apply(native, self, args) {
        const value = Reflect.apply(native, self, args);
        return standInOf.get(value) ?? value;
      },
    });
  }

  function noteMemory(memory, isImported) {
    if (knownMemories.has(memory)) return;
    knownMemories.add(memory);
    tell("memory", memory, isImported);
  }

  // Only data properties are read: a getter in the import object is the app's code, and has run once already.
  function isImportedFrom(imports, memory) {
    const valuesOf = (object) => Object.values(Object.getOwnPropertyDescriptors(object ?? {})).map(({ value }) => value);
    return valuesOf(imports).some((namespace) => valuesOf(namespace).includes(memory));
  }

  function noteResult(result, [source, imports]) {
    for (const made of [result, result.module, result.instance]) {
      if (made instanceof natives.Module) {
        tell("module", made);
      } else if (made instanceof natives.Memory) {
        noteMemory(made, false);
      } else if (made instanceof natives.Instance) {
        for (const value of Object.values(made.exports)) {
          if (value instanceof natives.Memory) noteMemory(value, isImportedFrom(imports, value));
        }
        tell("instance", made, imports, result.module ?? source);
        replaceExports(made, imports);
      }
    }
    return result;
  }

  /** `subclass` is the `new.target` of a constructor's call. */
  function dispatch(firstName, firstArgs, subclass) {
    let proceed = (name, args) => {
      const note = (result) => noteResult(result, args);
      const given = /^instan/i.test(name) ? args.map((arg, place) => (place === 1 ? linkable(arg) : arg)) : args;
      if (FUNCTIONS.includes(name)) return Reflect.apply(natives[name], WebAssembly, given).then(note);
      return note(Reflect.construct(natives[name], given, subclass));
    };
    for (const subscriber of subscribers.filter(({ around }) => around)) {
      const inner = proceed;
      proceed = (name, args) => subscriber.around(name, args, inner);
    }
    return proceed(firstName, firstArgs);
  }

  for (const name of FUNCTIONS.filter((candidate) => natives[candidate])) {
    WebAssembly[name] = new Proxy(natives[name], { apply: (_native, _self, args) => dispatch(name, args) });
  }
  for (const name of CONSTRUCTORS) {
    WebAssembly[name] = new Proxy(natives[name], { construct: (_native, args, target) => dispatch(name, args, target) });
  }

  const subscribe = (subscriber) => void (subscriber.isInnermost ? subscribers.unshift(subscriber) : subscribers.push(subscriber));
  Object.defineProperty(globalThis, KEY, { value: { subscribe, natives } });
})();
