// Reports the ends of a program that throw nothing: an exit code, and a loader's error banner. It also reads a C++
// exception's type and message out of memory. diagnosis/runtimes/ decides what each report means.
(tools) => {
  "use strict";
  const { report, told, wrap } = tools;
  const MAIN_NAMES = ["main", "__main_argc_argv"];
  const memories = [];
  const exceptionTags = [];

  function callers() {
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 200;
    const { stack } = new Error();
    Error.stackTraceLimit = limit;
    return stack;
  }

  // Emscripten's glue calls main and callbacks itself, and swallows their exit codes. When the app calls callMain or
  // an export, the app gets the code, and that is no crash: a compiler in a page exits with 1 on bad input.
  const isRunByEmscripten = (stack) => /callMain\b.*\n.*\b(doRun|run)\b|\b(callUserCallback|invokeEntryPoint)\b/.test(stack);

  function exited(code, stack) {
    if (typeof code === "number" && code !== 0) report("exit", { text: String(code), stack: told([{ stack }]).stack });
  }

  function watchExit(namespace, name, exit) {
    const isEmscripten = /^_?(exit|exitJS|proc_exit)$/.test(exit.name) && (namespace === "a" || exit.name !== name);
    if (!isEmscripten && !(namespace.startsWith("wasi") && name === "proc_exit")) return undefined;
    return (code) => {
      const stack = callers();
      if (!isEmscripten || isRunByEmscripten(stack)) exited(code, stack);
      return exit(code);
    };
  }

  // The glue throws a C++ exception as a bare address, which has no stack. An Error's is only written out when read.
  let lastThrow;
  function watchThrow(name, fn) {
    if (name !== "__cxa_throw" && fn.name !== "___cxa_throw") return undefined;
    return (address, ...rest) => {
      lastThrow = { address, error: new Error() };
      return fn(address, ...rest);
    };
  }

  let hasMainRun = false;
  function watchMain(name, main, imports) {
    // An optimised build has short names for its exports, and "a" for its imports. main takes two arguments.
    const mayBeMain = MAIN_NAMES.includes(name) || (imports && Object.hasOwn(imports, "a") && main.length === 2);
    if (!mayBeMain) return undefined;
    let isFirstCall = true;
    return (...args) => {
      const isMain = isFirstCall && !hasMainRun && isRunByEmscripten(callers());
      isFirstCall = false;
      hasMainRun ||= isMain;
      const result = main(...args);
      if (isMain) exited(result, "");
      return result;
    };
  }

  /** By the Itanium ABI: an object starts with its vtable, before which is its type. what() is the next word. */
  function readException(buffer, address) {
    const view = new DataView(buffer);
    const word = (at) => view.getUint32(at, true);
    const text = (at) => {
      const bytes = new Uint8Array(buffer, at).slice(0, 500);
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes.subarray(0, bytes.indexOf(0)));
    };
    let type;
    try {
      type = text(word(word(word(address) - 4) + 4));
      if (!/^(St|N)?(St)?\d+[A-Za-z_]\w+$/.test(type)) return undefined;
      return `C++ exception ${type}: ${/error|argument|range|failure/i.test(type) ? text(word(address + 4)) : ""}`;
    } catch {
      return type && `C++ exception ${type}: `;
    }
  }

  function addressesIn(thrown) {
    if (typeof thrown === "number") return [thrown];
    if (typeof thrown === "string") return /^\d+ - Exception catching is disabled/.test(thrown) ? [parseInt(thrown)] : [];
    const tag = exceptionTags.find((candidate) => thrown instanceof WebAssembly.Exception && thrown.is(candidate));
    // The unwinder's header comes before the object, and its size depends on the version.
    return tag ? [32, 24, 48].map((header) => thrown.getArg(tag, 0) + header) : [];
  }

  /** The text and the stack of a C++ exception, as far as they are known. */
  tools.describe = (thrown) => {
    const buffers = memories.map((memory) => memory.deref()?.buffer).filter(Boolean);
    const addresses = addressesIn(thrown);
    const facts = {};
    const text = addresses.flatMap((address) => buffers.map((buffer) => readException(buffer, address))).find(Boolean);
    if (text) facts.text = text;
    if (addresses.includes(lastThrow?.address)) facts.stack = told([lastThrow.error]).stack;
    return facts;
  };

  globalThis[Symbol.for("probar.modules")]?.subscribe({
    import: (namespace, name, fn) => watchThrow(name, fn) ?? watchExit(namespace, name, fn),
    export: watchMain,
    memory: (memory) => memories.push(new WeakRef(memory)) > 20 && memories.shift(),
    instance({ exports }) {
      hasMainRun = false;
      if (exports.__cpp_exception && exceptionTags.length < 20) exceptionTags.push(exports.__cpp_exception);
    },
  });

  if (typeof document === "undefined") return;

  const shown = (type, text) => report("shown", { type, text: text.replace(/\s+/g, " ").trim().slice(0, 1000) });
  wrap(globalThis, "alert", {
    apply(alert, self, args) {
      shown("alert", told(args).text);
      return Reflect.apply(alert, self, args);
    },
  });

  /** By its id, each banner's text while it shows an error. */
  const BANNERS = {
    "blazor-error-ui": (bar) => bar.style.display === "block" && (bar.firstChild?.textContent || " "),
    "unity-warning": (list) => [...list.children].find((line) => line.style.background.includes("red"))?.textContent,
  };
  document.addEventListener("DOMContentLoaded", () => {
    for (const [id, errorIn] of Object.entries(BANNERS)) {
      const banner = document.getElementById(id);
      if (!banner) continue;
      const look = () => errorIn(banner) && shown(id, errorIn(banner));
      new MutationObserver(look).observe(banner, { attributeFilter: ["style"], childList: true, subtree: true });
      look();
    }
  });
}
