// Keeps a page's WebSockets to the hosts that match one of the patterns. The driver can answer a request, but not a socket.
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
}
