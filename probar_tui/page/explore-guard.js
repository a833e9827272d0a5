// Holds back what the driver cannot answer: WebSockets to hosts that match none of the patterns, and all that a page
// sends as it closes.
(patterns) => {
  "use strict";
  const REFUSED = "ws://localhost:1/"; // Browsers never connect to port 1.
  window.WebSocket = new Proxy(WebSocket, {
    construct(native, [address, ...rest], target) {
      const { host, pathname } = new URL(address, location.href);
      const isProbars = host === location.host && pathname.includes("/__probar/");
      const isAllowed = isProbars || patterns.some((pattern) => new RegExp(pattern).test(host));
      return Reflect.construct(native, [isAllowed ? address : REFUSED, ...rest], target);
    },
  });

  let isClosing = false;
  addEventListener("pagehide", () => (isClosing = true), true);
  const unlessClosing = (native, answer) =>
    new Proxy(native, { apply: (...call) => (isClosing || document.hidden ? answer : Reflect.apply(...call)) });
  Navigator.prototype.sendBeacon = unlessClosing(Navigator.prototype.sendBeacon, true);
  window.fetch = unlessClosing(fetch, new Promise(() => {}));
}
