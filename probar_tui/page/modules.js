// The one place that hears of every WebAssembly module, instance and memory, in a page, a frame or a worker.
// Calling it again does nothing. Other scripts find it at globalThis[Symbol.for("probar.modules")].
//
// A subscriber is an object with any of these:
//   around(name, args, proceed)  Stands in for a call of WebAssembly[name]; proceed(name, args) makes the real one.
//                                A later subscriber is further out: it sees the call first, and the result last.
//   module(module)               A module has been compiled.
//   memory(memory, isImported)   A memory has been made, or is exported and was not seen before. Comes once for each.
//   instance(instance, imports)  An instance has been made. The app has not been given it yet.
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

  function noteResult(result, imports) {
    for (const made of [result, result.module, result.instance]) {
      if (made instanceof natives.Module) {
        tell("module", made);
      } else if (made instanceof natives.Memory) {
        noteMemory(made, false);
      } else if (made instanceof natives.Instance) {
        for (const value of Object.values(made.exports)) {
          if (value instanceof natives.Memory) noteMemory(value, isImportedFrom(imports, value));
        }
        tell("instance", made, imports);
      }
    }
    return result;
  }

  /** `subclass` is the `new.target` of a constructor's call. */
  function dispatch(firstName, firstArgs, subclass) {
    let proceed = (name, args) => {
      const note = (result) => noteResult(result, args[1]);
      if (FUNCTIONS.includes(name)) return Reflect.apply(natives[name], WebAssembly, args).then(note);
      return note(Reflect.construct(natives[name], args, subclass));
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

  const hook = {
    subscribe: (subscriber) => void subscribers.push(subscriber),
    /** For a worker that the server cannot reach. */
    source: `(${hookModules})();`,
  };
  Object.defineProperty(globalThis, KEY, { value: hook });
})();
