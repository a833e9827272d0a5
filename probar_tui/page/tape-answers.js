// The tape's part for what the app waits on: responses, promises of the browser's, and messages from its workers.
(tape) => {
  "use strict";
  const MAX_BODY_BYTES = 16 << 20;
  const CREDENTIAL = /auth|cookie|token|secret|key|session|csrf|^content-(encoding|length)$/i;
  const { arrayBuffer, clone } = Response.prototype;
  const blobBytes = Blob.prototype.arrayBuffer;
  const absolute = (url) => new URL(url, document.baseURI).href;
  const label = (method, url) => `${method.toUpperCase()} ${tape.relative(absolute(url)).split(/[?#]/)[0].slice(0, 200)}`;

  function gated(key, promise) {
    tape.expected(key);
    return new Promise((resolve, reject) =>
      promise.then(
        (value) => tape.offer(key, () => resolve(value)),
        (error) => tape.offer(key, () => reject(error)),
      ),
    );
  }

  globalThis[Symbol.for("probar.modules")]?.subscribe({
    around(name, args, proceed) {
      const made = proceed(name, args);
      return /^(compile|instantiate)/.test(name) && !tape.isQuiet() ? gated(tape.numbered(name), made) : made;
    },
  });

  for (const [owner, names] of [
    [Response.prototype, "arrayBuffer blob bytes json text"],
    [Blob.prototype, "arrayBuffer bytes text"],
    [HTMLImageElement.prototype, "decode"],
    [window, "createImageBitmap"],
  ]) {
    for (const name of names.split(" ")) {
      tape.wrap(owner, name, (native, self, args) => {
        const promise = Reflect.apply(native, self, args);
        return tape.isQuiet() ? promise : gated(tape.numbered(name), promise);
      });
    }
  }

  // ---- Responses. The app's own files are fetched anew; all others are kept, and answered from the tape. ----

  const isOwnFile = (method, url, status, header) =>
    method.toUpperCase() === "GET" && status < 300 && status >= 200 && /^\/[^?#]*\.\w+($|[?#])/.test(tape.relative(url)) && Boolean(header("etag") || header("last-modified"));

  function keep(key, url, status, headers, body) {
    if (body.byteLength > MAX_BODY_BYTES) return tape.beyond("responses over 16 MB");
    tape.note("responses", key, { url: tape.relative(url).split("?")[0], status, headers: headers.filter(([name]) => !CREDENTIAL.test(name)), body: encoded(body) });
  }
  function encoded(buffer) {
    const bytes = new Uint8Array(buffer);
    if (bytes.toBase64) return bytes.toBase64();
    let text = "";
    for (let start = 0; start < bytes.length; start += 8192) text += String.fromCharCode(...bytes.subarray(start, start + 8192));
    return btoa(text);
  }
  const decoded = (text) => Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  const bodyOf = ({ body }) => decoded(body);

  // It may never end, so what has come so far is kept again and again.
  const { read } = ReadableStreamDefaultReader.prototype;
  async function keepStream(key, response) {
    const [reader, chunks] = [clone.call(response).body.getReader(), []];
    for (let size = 0, next = { value: [] }; !next.done; next = await read.call(reader)) {
      if ((size += next.value.length) > MAX_BODY_BYTES / 16) return tape.beyond("streams of events over 1 MB"), reader.cancel();
      chunks.push(Uint8Array.from(next.value));
      keep(key, response.url, response.status, [...response.headers], await blobBytes.call(new Blob(chunks)));
    }
  }

  function answer(stored) {
    if (!stored.status) return Promise.reject(new TypeError("Failed to fetch"));
    const response = new Response([204, 205, 304].includes(stored.status) ? null : bodyOf(stored), stored);
    return Promise.resolve(Object.defineProperty(response, "url", { value: absolute(stored.url) }));
  }

  tape.wrap(window, "fetch", (native, self, args) => {
    const [input, init] = args;
    const [url, method] = [String(input?.url ?? input), String(init?.method ?? input?.method ?? "GET")];
    if (tape.isQuiet() || !URL.canParse(url, document.baseURI)) return Reflect.apply(native, self, args);
    const isLocal = /^(blob|data):/.test(url);
    const key = tape.numbered(isLocal ? "fetch" : label(method, url));
    if (tape.answersFromTape()) {
      // A replay never changes anything on a server.
      const stored = tape.stored(key) ?? (/^(GET|HEAD)$/i.test(method) ? null : { status: 0 });
      return gated(key, stored ? answer(stored) : Reflect.apply(native, self, args));
    }
    const fetching = Reflect.apply(native, self, args);
    fetching.then(
      (response) => {
        const { status, headers } = response;
        if (isLocal || !status || isOwnFile(method, absolute(url), status, (name) => headers.get(name))) return;
        if (/event-stream/.test(headers.get("content-type"))) return void keepStream(key, response).catch(() => {});
        arrayBuffer.call(clone.call(response)).then((body) => keep(key, response.url, status, [...headers], body), () => {});
      },
      (error) => error?.name === "TypeError" && keep(key, absolute(url), 0, [], new ArrayBuffer(0)),
    );
    return gated(key, fetching);
  });

  /** Has `target`'s events of these types wait for their turn. Its listener comes before any of the app's. */
  function gateEvents(target, types, name, copy) {
    let passing = false;
    for (const type of types) {
      target.addEventListener(type, (event) => {
        if (passing || !event.isTrusted || (type === "readystatechange" && target.readyState !== 4)) return;
        let isNow = true;
        let delivered = false;
        tape.offer(tape.numbered(`${type} of ${name()}`), () => {
          if (isNow) return void (delivered = true);
          passing = true;
          target.dispatchEvent(copy(event));
          passing = false;
        });
        isNow = false;
        if (!delivered) event.stopImmediatePropagation();
      });
    }
  }

  const requests = new WeakMap();
  tape.wrap(XMLHttpRequest.prototype, "open", (native, self, [method, url, ...rest]) => {
    if (tape.isQuiet() || !requests.has(self)) return native.call(self, method, url, ...rest);
    const key = tape.numbered(label(method, String(url)));
    const stored = tape.answersFromTape() && (tape.stored(key) ?? (/^(GET|HEAD)$/i.test(method) ? null : { status: 0 }));
    requests.set(self, { key, method, url: absolute(String(url)) });
    for (const name of ["status", "responseURL", "getResponseHeader", "getAllResponseHeaders"]) delete self[name];
    if (!stored) return native.call(self, method, url, ...rest);
    if (!stored.status) return native.call(self, "GET", `blob:${location.origin}/none`, ...rest);
    const headers = new Headers(stored.headers);
    Object.defineProperties(self, {
      status: { get: () => (self.readyState < 2 ? 0 : stored.status), configurable: true },
      responseURL: { value: absolute(stored.url), configurable: true },
      getResponseHeader: { value: (name) => headers.get(name), configurable: true },
      getAllResponseHeaders: { value: () => [...headers].map((pair) => `${pair.join(": ")}\r\n`).join(""), configurable: true },
    });
    return native.call(self, "GET", URL.createObjectURL(new Blob([bodyOf(stored)], { type: headers.get("content-type") ?? "" })), ...rest);
  });

  function keepRequest(request) {
    const { key, method, url } = requests.get(request);
    if (!key || tape.answersFromTape() || isOwnFile(method, url, request.status, (name) => request.getResponseHeader(name))) return;
    const headers = request.getAllResponseHeaders().split("\r\n").filter(Boolean).map((line) => line.split(/: (.*)/, 2));
    const body = request.responseType === "json" ? JSON.stringify(request.response) : request.response;
    arrayBuffer.call(new Response(request.status ? body : null)).then((bytes) => keep(key, url, request.status, headers, bytes));
  }

  const sameMessage = ({ type, data, ports }) => new MessageEvent(type, { data, ports: [...ports] });
  const made = {
    XMLHttpRequest(request) {
      requests.set(request, {});
      request.addEventListener("readystatechange", (event) => event.isTrusted && request.readyState === 4 && keepRequest(request));
      gateEvents(request, ["readystatechange", "load", "error", "loadend"], () => requests.get(request).key, (event) => new ProgressEvent(event.type, event));
    },
    Worker(worker) {
      const name = tape.numbered("worker");
      tape.beyond("workers");
      gateEvents(worker, ["message"], () => name, sameMessage);
    },
    MessageChannel({ port1, port2 }) {
      for (const port of [port1, port2]) ((name) => gateEvents(port, ["message"], () => name, sameMessage))(tape.numbered("port"));
    },
    Image: (image) => ((name) => gateEvents(image, ["load", "error"], () => name, ({ type }) => new Event(type)))(tape.numbered("image")),
    SharedWorker: () => tape.beyond("workers"),
    Audio: (audio) => audio.src && tape.beyond("audio and video elements"), // One with no source is a test of support.
  };
  for (const [name, watch] of Object.entries(made)) watchMaking(name, watch);
  function watchMaking(name, watch) {
    const construct = (native, args, target) => {
      const object = Reflect.construct(native, args, target);
      if (!tape.isQuiet()) watch(object);
      return object;
    };
    if (window[name]) window[name] = new Proxy(window[name], { construct });
  }

  const mention = (source) => (native, self, args) => (source(args) && tape.beyond(source(args)), Reflect.apply(native, self, args));
  for (const canvas of [HTMLCanvasElement, window.OffscreenCanvas]) {
    tape.wrap(canvas?.prototype, "getContext", mention(([kind]) => kind === "webgpu" && "WebGPU"));
  }
  tape.wrap(window.MediaDevices?.prototype, "getUserMedia", mention(() => "the microphone and camera"));
  for (const name of ["play", "load"]) tape.wrap(HTMLMediaElement.prototype, name, mention(() => "audio and video elements"));
  tape.wrap(Navigator.prototype, "sendBeacon", (native, self, args) => tape.answersFromTape() || Reflect.apply(native, self, args));

  new PerformanceObserver((list) => {
    for (const { name } of list.getEntries()) if (/^\/(?!__probar\/)[^?#]*\.\w+($|\?)/.test(tape.relative(name))) tape.note("files", tape.relative(name).split("?")[0], true);
  }).observe({ type: "resource", buffered: true });

  return { gated, gateEvents, encoded, decoded, construct: (name, watch) => watchMaking(name, (object) => tape.isOn() && watch(object)) };
}
