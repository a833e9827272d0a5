// Gives a page that WebDriver opened what Playwright gives its own: evaluation, calls back, the console and errors.
() => {
  "use strict";
  window.__probarDriven = true;
  document.currentScript.remove();
  if (window !== top) return;
  const socket = new WebSocket(`ws://${location.host}/__probar/relay`);
  const [unsent, waiting, evaluate, { stringify }] = [[], new Map(), window.eval, JSON];
  const send = (message) => (socket.readyState ? socket.send(stringify(message)) : unsent.push(stringify(message)));
  socket.onopen = () => unsent.splice(0).forEach((text) => socket.send(text));
  socket.onmessage = async ({ data }) => {
    const { id, code, heard } = JSON.parse(data);
    if (heard) return waiting.get(heard)(), waiting.delete(heard);
    try {
      send({ id, value: await evaluate(code) });
    } catch (error) {
      send({ id, error: String(error) });
    }
  };
  let calls = 0;
  window.__probarRelay = (name, value) => new Promise((resolve) => (waiting.set(++calls, resolve), send({ call: calls, name, value })));

  for (const level of ["debug", "log", "info", "warn", "error"]) {
    const apply = (real, self, args) => {
      try {
        send({ level: level === "warn" ? "warning" : level, text: args.map(String).join(" ") });
      } catch {}
      return Reflect.apply(real, self, args);
    };
    console[level] = new Proxy(console[level], { apply });
  }
  const later = setTimeout.bind(window);
  const uncaught = (event, error) => later(() => event.defaultPrevented || send({ uncaught: String(error), stack: error?.stack ?? "" }));
  addEventListener("error", (event) => uncaught(event, event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => uncaught(event, event.reason));
  addEventListener("pagehide", () => later(() => socket.close()));
  // A page from the back-forward cache has lost its socket. Playwright's browsers have no such cache either.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  Object.assign(window, { alert: () => {}, confirm: () => true, prompt: (_, usual = "") => usual });
}
