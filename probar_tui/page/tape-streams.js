// The tape's part for what arrives bit by bit: streams, WebSockets and server-sent events.
(tape) => {
  "use strict";
  const MAX_SOCKET_BYTES = 2 ** 24;
  const MAX_GAP_MS = 1000;
  const { arrayBuffer } = Blob.prototype;

  // ---- A stream is cut into other chunks each time it is fetched, so a replay cuts it as it was recorded. ----

  const lengthOf = (chunk) => (typeof chunk === "string" || chunk instanceof Uint8Array ? chunk.length : null);
  function joined(first, second) {
    if (typeof first === "string") return first + second;
    const whole = new Uint8Array(first.length + second.length);
    whole.set(first);
    whole.set(second, first.length);
    return whole;
  }

  const readers = new WeakMap();
  async function readAsRecorded(state, read, length) {
    let chunk = state.rest;
    while (chunk === null || (length && lengthOf(chunk) !== null && chunk.length < length)) {
      const next = await read();
      if (next.done && chunk === null) return next;
      if (next.done) break;
      chunk = chunk === null ? next.value : joined(chunk, next.value);
    }
    state.rest = length && lengthOf(chunk) > length ? chunk.slice(length) : null;
    return { value: state.rest === null ? chunk : chunk.slice(0, length), done: false };
  }

  tape.wrap(globalThis.ReadableStreamDefaultReader?.prototype, "read", (native, reader) => {
    if (!tape.isOn()) return native.call(reader);
    if (!readers.has(reader)) readers.set(reader, { name: tape.numbered("stream"), rest: null, last: Promise.resolve() });
    const state = readers.get(reader);
    const key = tape.numbered(`read of ${state.name}`);
    const length = tape.isReplaying() ? tape.kept(key) : null;
    const reading = state.last.then(() => readAsRecorded(state, () => native.call(reader), length));
    state.last = reading.then(({ value }) => lengthOf(value) && tape.keep(key, value.length), () => {});
    return tape.gated(key, reading);
  });

  // ---- A socket's events are kept, each with how many messages the page had sent. A replay opens no connection. ----

  function record(socket, name, types) {
    let [count, sent, size, lastAt] = [0, 0, 0, tape.peek()];
    const heard = new Set();
    tape.wrap(socket, "send", (native, self, args) => (sent++, Reflect.apply(native, self, args)));
    function keep(event) {
      if (!event.isTrusted) return;
      const [key, { type, data, code, reason, wasClean, lastEventId }] = [`${name}/${++count}`, event];
      const facts = { type, sent, gap: Math.round(tape.peek() - lastAt), code, reason, wasClean, lastEventId, protocol: socket.protocol };
      lastAt = tape.peek();
      if ((size += data?.length ?? data?.byteLength ?? data?.size ?? 0) > MAX_SOCKET_BYTES) tape.beyond("sockets that carry over 16 MB");
      else if (data === undefined || typeof data === "string") tape.keep(key, { ...facts, text: data });
      else tape.keepLater(key, arrayBuffer.call(new Blob([data])).then((bytes) => ({ ...facts, bytes: tape.encoded(bytes) })));
    }
    function listenTo(type) {
      if (heard.has(type)) return;
      heard.add(type);
      socket.addEventListener(type, keep);
      tape.gateEvents(socket, [type], () => name, (event) => new event.constructor(type, event));
    }
    types.forEach(listenTo);
    tape.wrap(socket, "addEventListener", (native, self, args) => (listenTo(args[0]), Reflect.apply(native, self, args)));
  }

  function standIn(Native, name, url) {
    const closed = Native.CLOSED;
    let [next, sent, isWaiting] = [1, 0, false];
    const socket = Object.assign(new EventTarget(), { url, readyState: 0, protocol: "", extensions: "", bufferedAmount: 0, binaryType: "blob" });
    for (const constant of ["CONNECTING", "OPEN", "CLOSING", "CLOSED"]) socket[constant] = Native[constant];
    for (const type of ["open", "message", "error", "close"]) socket.addEventListener(type, (event) => socket[`on${type}`]?.(event));
    function deliver({ type, text, bytes, protocol, ...facts }) {
      const binary = bytes === undefined ? null : tape.decoded(bytes).buffer;
      const data = text ?? (binary && socket.binaryType === "blob" ? new Blob([binary]) : binary);
      if (type === "open") Object.assign(socket, { readyState: 1, protocol });
      if (type === "close") socket.readyState = closed;
      socket.dispatchEvent(type === "close" ? new CloseEvent(type, facts) : new MessageEvent(type, { ...facts, data }));
    }
    function offerNext() {
      const event = tape.kept(`${name}/${next}`);
      if (isWaiting || !event || event.sent > sent) return;
      isWaiting = true;
      const key = tape.expected(tape.numbered(`${event.type} of ${name}`));
      const arrive = () => {
        [next, isWaiting] = [next + 1, false];
        offerNext();
        deliver(event);
      };
      tape.real.setTimeout(() => tape.offer(key, arrive), tape.isReplaying() ? 0 : Math.min(event.gap, MAX_GAP_MS));
    }
    socket.send = () => (sent++, offerNext());
    socket.close = () => (socket.readyState = Math.max(socket.readyState, 2));
    tape.staysRecorded();
    offerNext();
    return socket;
  }

  for (const [kind, types] of [["WebSocket", ["open", "message", "error", "close"]], ["EventSource", ["open", "message", "error"]]]) {
    globalThis[kind] = new Proxy(globalThis[kind], {
      construct(Native, args, target) {
        if (!tape.isOn() || String(args[0]).includes("/__probar/")) return Reflect.construct(Native, args, target);
        const name = tape.numbered(kind);
        if (tape.answersFromTape()) return standIn(Native, name, String(args[0]));
        const socket = Reflect.construct(Native, args, target);
        record(socket, name, types);
        return socket;
      },
    });
  }
}
