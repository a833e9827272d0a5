// Reaches what a page's own listeners do not hear: workers that a service worker answers for, audio worklets, popups
// that isolation cuts off, and files that fail their integrity check.
(tools) => {
  "use strict";
  const { report, told, wrap, mayChatter, program, profile } = tools;
  const nativeFetch = globalThis.fetch.bind(globalThis);
  const clipped = (url) => String(url).slice(0, 500);
  const absolute = (url) => new URL(url, globalThis.document?.baseURI ?? location.href);

  // A service worker may answer from its cache, or pass the request on without its destination. Either way the server
  // has not added this program to the worker's script. As in server/inject.py, none of the script's lines moves.
  async function withProgram(response) {
    if (!response?.ok || response.headers.has("content-security-policy")) return response;
    const text = await response.clone().text();
    if (text.includes("__probar")) return response;
    const [lead] = /^(?:#!.*\n)?(?:\s|\/\/.*\n|\/\*[^]*?\*\/)*/.exec(text);
    const body = text.slice(lead.length);
    const call = `(${program})(null, false, ${profile});`;
    const strict = /^(["'])use strict\1/.test(body) ? '"use strict";' : "";
    const script = /^import(\s*["'{*]|\s+[\w$])/.test(body)
      ? `${lead}import "data:text/javascript,${encodeURIComponent(call)}";${body}`
      : `${lead}${strict}__probarWatch();${body}\n;function __probarWatch() { try {\n${call}\n} catch {} }`;
    const headers = [...response.headers].filter(([name]) => !/^content-(length|encoding)$/.test(name));
    return new Response(script, { headers });
  }
  wrap(globalThis.FetchEvent?.prototype, "respondWith", {
    apply(respondWith, event, [answer]) {
      const isWorker = /^(shared)?worker$/.test(event.request.destination) && event.request.mode === "same-origin";
      return Reflect.apply(respondWith, event, [isWorker ? Promise.resolve(answer).then(withProgram) : answer]);
    },
  });

  // A failed integrity check looks like a network failure, until the same request works without the hash.
  async function blameIntegrity(url) {
    const response = await nativeFetch(url).catch(() => null);
    response?.body?.cancel();
    if (response?.ok) report("unloaded", { url: clipped(response.url), type: "integrity", text: "file" });
  }
  wrap(globalThis, "fetch", {
    apply(fetch, self, args) {
      const answer = Reflect.apply(fetch, self, args);
      const [input, options] = args;
      if (!(options?.integrity || input?.integrity) || (options?.method ?? input?.method ?? "GET") !== "GET") return answer;
      return answer.catch((error) => {
        if (error?.name === "TypeError" && mayChatter(400)) blameIntegrity(input?.url ?? input);
        throw error;
      });
    },
  });

  // A page that asks has a feature in mind that plain HTTP does not get.
  const secure = Object.getOwnPropertyDescriptor(globalThis, "isSecureContext");
  if (secure?.configurable && !isSecureContext) {
    const get = () => {
      Object.defineProperty(globalThis, "isSecureContext", secure);
      report("asked_secure", {});
      return false;
    };
    Object.defineProperty(globalThis, "isSecureContext", { ...secure, get });
  }

  if (typeof document === "undefined") return;

  let hasCheckedImportMap = false;
  function checkImportMap() {
    if (hasCheckedImportMap) return;
    hasCheckedImportMap = true;
    for (const map of document.querySelectorAll("script[type=importmap]")) {
      try {
        for (const [url, integrity] of Object.entries(JSON.parse(map.textContent).integrity ?? {}).slice(0, 500)) {
          nativeFetch(url, { integrity }).catch(() => blameIntegrity(url));
        }
      } catch {
        // The browser has ignored a map that is not JSON.
      }
    }
  }
  addEventListener("error", ({ target }) => target?.type === "module" && checkImportMap(), true);
  addEventListener("unhandledrejection", ({ reason }) => /dynamically imported/.test(told([reason]).text) && checkImportMap());

  wrap(globalThis, "AudioWorkletNode", {
    construct(Node, args, target) {
      const node = Reflect.construct(Node, args, target);
      node.addEventListener("processorerror", (event) => {
        const text = (event.message || "The processor threw an error").replace(/^Uncaught /, "");
        const stack = event.filename ? `at ${clipped(event.filename)}:${event.lineno}:${event.colno}` : "";
        report("uncaught", { text: `${text}, in the audio worklet '${args[1]}'`, stack });
      });
      return node;
    },
  });

  // The profiler cannot run in a worklet, so one that uses WebAssembly is told as a worker that never says hello.
  async function noteUnprofiled(url) {
    const source = await nativeFetch(url).then((response) => response.text(), () => "WebAssembly");
    if (/\bWebAssembly\b/.test(source)) report("worker", { url: clipped(absolute(url)), type: "worklet" });
  }
  wrap(globalThis.Worklet?.prototype, "addModule", {
    apply(addModule, self, args) {
      report("worklet", {});
      if (profile) noteUnprofiled(args[0]);
      return Reflect.apply(addModule, self, args);
    },
  });

  // For looks.js: a browser with no GPU may leave these out of a screenshot.
  const gpuCanvases = new WeakSet();
  Object.defineProperty(globalThis, Symbol.for("probar.gpuCanvases"), { value: gpuCanvases });
  wrap(globalThis.GPUCanvasContext?.prototype, "configure", {
    apply(configure, context, args) {
      gpuCanvases.add(context.canvas);
      return Reflect.apply(configure, context, args);
    },
  });

  wrap(globalThis, "open", {
    apply(open, self, args) {
      const popup = Reflect.apply(open, self, args);
      // A link in a new tab loses nothing. A window with a name or a size is meant to talk back.
      const [url, name, features] = args;
      const talksBack = popup && (features || (name && name !== "_blank"));
      if (talksBack && globalThis.crossOriginIsolated && url && absolute(url).origin !== location.origin) {
        report("popup_cut_off", { url: absolute(url).origin });
      }
      return popup;
    },
  });
}
