// The tape's part for the turns of IndexedDB, the service worker, file readers, observers and the clipboard.
(tape) => {
  "use strict";
  const plainCopy = ({ type }) => new Event(type);
  const { count } = IDBObjectStore.prototype;

  // ---- A transaction ends as soon as it has no request left, and takes new ones only while one's event is handled.
  // So in a replay, requests of our own keep it open, and the app's event is sent from inside one of theirs. ----

  const transactions = new WeakMap();

  function keepOpen(transaction, state) {
    if (state.isKeptOpen) return;
    state.isKeptOpen = true;
    const store = transaction.objectStore(transaction.objectStoreNames[0]);
    const turn = () => {
      state.due.shift()?.();
      state.isKeptOpen = state.waiting > 0;
      if (state.isKeptOpen) ask();
    };
    function ask() {
      const request = count.call(store, -Infinity);
      request.onsuccess = turn;
      request.onerror = (event) => {
        event.stopPropagation();
        for (const deliver of state.due.splice(0)) deliver();
      };
    }
    ask();
  }

  function gateRequest(request, transaction) {
    const state = transactions.get(transaction);
    request.addEventListener("success", (event) => {
      if (!event.isTrusted) return;
      const key = `result ${++state.results} of ${state.name}`;
      if (!tape.isReplaying()) return void tape.write(key);
      event.stopImmediatePropagation();
      state.waiting++;
      keepOpen(transaction, state);
      const sendInTurn = (resolve) =>
        state.due.push(() => {
          state.waiting--;
          request.dispatchEvent(new Event("success"));
          resolve();
        });
      tape.offer(key, () => new Promise(sendInTurn));
    });
  }

  tape.wrap(IDBDatabase.prototype, "transaction", (native, self, args) => {
    const transaction = Reflect.apply(native, self, args);
    if (tape.isOn()) {
      const name = tape.numbered("transaction");
      transactions.set(transaction, { name, results: 0, waiting: 0, due: [], isKeptOpen: false });
      tape.gateEvents(transaction, ["complete"], () => name, plainCopy);
    }
    return transaction;
  });
  tape.wrap(IDBTransaction.prototype, "commit", (native, self) => (tape.isReplaying() && transactions.has(self) ? undefined : native.call(self)));
  for (const { prototype } of [IDBObjectStore, IDBIndex, IDBCursor]) {
    for (const name of "get getKey getAll getAllKeys count openCursor openKeyCursor put add update delete clear".split(" ")) {
      tape.wrap(prototype, name, (native, self, args) => {
        const request = Reflect.apply(native, self, args);
        if (transactions.has(request.transaction)) gateRequest(request, request.transaction);
        return request;
      });
    }
  }
  for (const method of ["open", "deleteDatabase"]) {
    tape.wrap(IDBFactory.prototype, method, (native, self, args) => {
      const request = Reflect.apply(native, self, args);
      if (!tape.isOn()) return request;
      const name = tape.numbered(`IndexedDB's ${method}`);
      tape.expected(`success of ${name} #1`);
      request.addEventListener("upgradeneeded", () => tape.turn(`upgrade of ${name}`));
      tape.gateEvents(request, ["success"], () => name, plainCopy);
      return request;
    });
  }

  // ---- Promises and messages of other parts of the browser ----

  for (const [owner, names] of [
    [IDBFactory, "databases"],
    [globalThis.ServiceWorkerContainer, "register getRegistration getRegistrations"],
    [globalThis.CacheStorage, "open match has keys delete"],
    [globalThis.Cache, "match matchAll put add addAll keys delete"],
    [globalThis.SubtleCrypto, "digest encrypt decrypt sign verify importKey deriveBits deriveKey"],
    [globalThis.LockManager, "query"],
    [globalThis.FontFaceSet, "load"],
  ]) {
    for (const name of names.split(" ")) {
      tape.wrap(owner?.prototype, name, (native, self, args) => {
        const promise = Reflect.apply(native, self, args);
        return tape.isOn() ? tape.gated(tape.numbered(`${owner.name}.${name}`), promise) : promise;
      });
    }
  }
  tape.wrap(HTMLCanvasElement.prototype, "toBlob", (native, self, [callback, ...rest]) => {
    if (!tape.isOn()) return native.call(self, callback, ...rest);
    const key = tape.expected(tape.numbered("toBlob"));
    return native.call(self, (blob) => tape.offer(key, () => callback(blob)), ...rest);
  });

  const sameMessage = ({ type, data, ports, source, origin }) => new MessageEvent(type, { data, ports: [...ports], source, origin });
  tape.construct("FileReader", (reader) => {
    const name = tape.numbered("FileReader");
    tape.gateEvents(reader, ["load", "error", "loadend"], () => name, (event) => new ProgressEvent(event.type, event));
  });
  tape.construct("BroadcastChannel", (channel) => {
    const name = `the channel ${channel.name}`;
    if (channel.name !== "__probar") tape.gateEvents(channel, ["message"], () => name, sameMessage);
  });
  let hearsServiceWorker = false;
  const container = Object.getOwnPropertyDescriptor(Navigator.prototype, "serviceWorker");
  if (container) {
    const get = function () {
      const serviceWorker = container.get.call(this);
      if (!hearsServiceWorker && tape.isOn()) {
        hearsServiceWorker = true;
        tape.gateEvents(serviceWorker, ["message"], () => "the service worker", sameMessage);
        tape.gateEvents(serviceWorker, ["controllerchange"], () => "the service worker", plainCopy);
      }
      return serviceWorker;
    };
    Object.defineProperty(Navigator.prototype, "serviceWorker", { ...container, get });
  }

  // An observer hears of the layout when the browser draws, which a replay seldom waits for.
  for (const kind of ["ResizeObserver", "IntersectionObserver"]) {
    globalThis[kind] = new Proxy(globalThis[kind], {
      construct(Native, [callback, ...rest], target) {
        if (!tape.isOn() || typeof callback !== "function") return Reflect.construct(Native, [callback, ...rest], target);
        const name = tape.numbered(kind);
        const inTurn = (entries, observer) => tape.offer(tape.numbered(`call of ${name}`), () => callback.call(observer, entries, observer));
        return Reflect.construct(Native, [inTurn, ...rest], target);
      },
    });
  }

  // ---- A replay neither reads nor writes the real clipboard. ----

  for (const name of ["readText", "writeText", "write"]) {
    tape.wrap(globalThis.Clipboard?.prototype, name, (native, self, args) => {
      if (!tape.isOn()) return Reflect.apply(native, self, args);
      const key = tape.numbered(`clipboard.${name}`);
      if (tape.answersFromTape()) {
        const { text, refusal } = tape.kept(key) ?? {};
        return tape.gated(key, refusal ? Promise.reject(new DOMException(...refusal)) : Promise.resolve(text));
      }
      const promise = Reflect.apply(native, self, args);
      promise.then((text) => tape.keep(key, { text }), (error) => tape.keep(key, { refusal: [error.message, error.name] }));
      return tape.gated(key, promise);
    });
  }
  tape.wrap(globalThis.Clipboard?.prototype, "read", (native, self, args) => (tape.beyond("pictures on the clipboard"), Reflect.apply(native, self, args)));
}
