// probar's hot reload, and the line on which `watch` (telemetry.js) reports.
// It runs before the page's own scripts, and leaves no element or global behind.
(watch, profile) => {
  "use strict";
  const tag = document.currentScript;
  tag.remove();
  if (window.__probarDriven) return;

  // Taken now, because the app may replace them.
  const { WebSocket, URL } = window;
  const later = window.setTimeout.bind(window);

  const home = new URL(tag.dataset.base ?? "/", tag.src);
  const reloadOnAny = "any" in tag.dataset; // Listings and error pages, which any file may change.
  const CAUGHT_UP = "__probarCaughtUp";
  const SWAP_TIMEOUT_MS = 5000;
  const MAX_BUFFERED_BYTES = 1 << 20;
  let version = tag.dataset.version;
  let socket = null;
  let failures = 0;
  let swaps = Promise.resolve();
  let swapCount = 0;

  function connect() {
    if (socket) return;
    const url = new URL("ws", tag.src);
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("version", version);
    url.searchParams.set("url", location.href.slice(0, 500));
    if (performance.getEntriesByType("navigation")[0]?.type === "reload") url.searchParams.set("reloaded", "");
    socket = new WebSocket(url);
    socket.onopen = () => {
      failures = 0;
      for (const text of unsent.splice(0)) socket.send(text);
    };
    socket.onmessage = (event) => receive(JSON.parse(event.data));
    socket.onclose = () => {
      socket = null;
      later(connect, Math.min(100 * 2 ** failures++, 1000));
    };
  }

  const unsent = [];
  const { stringify } = JSON;
  function tell(report) {
    const text = stringify({ type: "report", ...report });
    if (socket?.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_BUFFERED_BYTES) socket.send(text);
    else if (socket?.readyState === WebSocket.CONNECTING && unsent.length < 1000) unsent.push(text);
  }

  function disconnect() {
    if (!socket) return;
    socket.onclose = null;
    socket.close();
    socket = null;
  }

  function receive(message) {
    if (message.type === "outdated") return catchUp(message.version);
    if (message.type === "build") return showBuild(message);
    if (message.type === "crash") return window.__probarDriven || showOverlay(message.title, message.hint, message.output);
    if (message.type !== "file_change") return;
    version = message.version;
    if (reloadOnAny || message.action === "reload") reload();
    else if (message.action === "css") swaps = swaps.then(() => swap(message.path)).catch(reload);
  }

  // Styled through the CSSOM, which a Content-Security-Policy allows, and in a shadow root, out of the app's way.
  let overlay = null;
  function showBuild({ status, command, output }) {
    overlay?.remove();
    overlay = null;
    if (status === "failed") showOverlay("The build failed", `${command}. The page behind this is stale; it reloads when the build passes.`, output);
  }

  function showOverlay(title, hint, output) {
    overlay?.remove();
    const make = (parent, name, style, text = "") => {
      const element = parent.appendChild(document.createElement(name));
      element.style.cssText = style;
      element.textContent = text;
      return element;
    };
    overlay = make(document.documentElement, "probar-overlay", "all:initial;position:fixed;inset:0;z-index:2147483647");
    const backdrop = make(
      overlay.attachShadow({ mode: "open" }),
      "div",
      "position:absolute;inset:0;overflow:auto;padding:5vh 5vw;background:#14141ff2;color:#dcdcea;font:14px/1.5 ui-monospace,monospace",
    );
    backdrop.role = "alert";
    const close = make(backdrop, "button", "float:right;font:inherit;padding:4px 12px;cursor:pointer", "Dismiss");
    close.onclick = () => overlay.remove();
    make(backdrop, "h1", "margin:0;font-size:20px;color:#ff6b7a", title);
    make(backdrop, "p", "opacity:.75", hint);
    make(backdrop, "pre", "font:inherit;white-space:pre-wrap;overflow-wrap:anywhere", output);
  }

  // A build's many messages make one reload: each further call would start the navigation again.
  let reloading = false;
  function reload() {
    if (reloading) return;
    reloading = true;
    later(() => (reloading = false), 1000); // The user may choose to stay.
    location.reload();
  }

  // A service worker can answer every reload with the same old page, so each version gets one try.
  function catchUp(current) {
    try {
      const attempt = `${location.pathname} ${version} ${current}`;
      if (sessionStorage.getItem(CAUGHT_UP) === attempt) return;
      sessionStorage.setItem(CAUGHT_UP, attempt);
    } catch {
      // Storage is off, and with it service workers.
    }
    reload();
  }

  function pathOf(href) {
    try {
      const url = new URL(href);
      return url.origin === home.origin ? decodeURIComponent(url.pathname.slice(home.pathname.length)) : null;
    } catch {
      return null;
    }
  }

  function fresh(href) {
    const url = new URL(href);
    url.searchParams.set("probar", ++swapCount);
    return url.href;
  }

  // Observed rather than looked up: the browser keeps only its first 250 entries.
  const loadedSheets = new Set();
  new PerformanceObserver((list) => {
    for (const { name } of list.getEntries()) if (/\.css($|[?#])/i.test(name)) loadedSheets.add(pathOf(name));
  }).observe({ type: "resource", buffered: true });

  function* roots(root = document) {
    yield root;
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
  }

  function rulesOf(sheet) {
    try {
      return [...sheet.cssRules];
    } catch {
      return null; // Not loaded, or another origin's.
    }
  }

  const importsOf = (sheet) => rulesOf(sheet)?.filter((rule) => rule instanceof CSSImportRule) ?? [];
  const importedUrl = (rule) => new URL(rule.href, rule.parentStyleSheet.href ?? document.baseURI).href;

  function* importsNaming(path, sheet) {
    for (const rule of importsOf(sheet)) {
      if (pathOf(importedUrl(rule)) === path) yield rule;
      else yield* importsNaming(path, rule.styleSheet);
    }
  }

  async function swap(path) {
    const work = [];
    for (const root of roots()) {
      for (const owner of root.querySelectorAll("link[rel~=stylesheet i], style")) {
        const imports = [...importsNaming(path, owner.sheet)];
        if (pathOf(owner.href) === path) work.push(swapLink(owner));
        else if (imports.length) work.push(withStandIn(owner, () => Promise.all(imports.map(swapImport))));
      }
    }
    // A script fetched it, or it is in a closed shadow root: only a reload can apply it.
    if (!work.length && loadedSheets.has(path)) reload();
    await Promise.all(work);
  }

  const loading = (owner) =>
    new Promise((resolve, reject) => {
      owner.addEventListener("load", resolve, { once: true });
      // An @import that fails is an error too, though the rest of the sheet applies.
      owner.addEventListener("error", () => (rulesOf(owner.sheet)?.length ? resolve() : reject()), { once: true });
      later(reject, SWAP_TIMEOUT_MS);
    });

  // A sheet does not apply while any part of it is loading, so a copy holds the styles meanwhile. The page keeps its
  // own element, which the app may refer to.
  async function withStandIn(owner, change) {
    const copy = owner.cloneNode(true);
    copy.removeAttribute("id");
    owner.after(copy);
    try {
      await loading(copy);
      await change();
    } finally {
      copy.remove();
    }
  }

  async function swapLink(link) {
    const change = () => (link.href = fresh(link.href));
    if (link.disabled) change();
    else await withStandIn(link, () => (change(), loading(link)));
  }

  async function swapImport(rule) {
    const sheet = rule.parentStyleSheet;
    const position = [...sheet.cssRules].indexOf(rule);
    const url = `url(${JSON.stringify(fresh(importedUrl(rule)))})`;
    const text = rule.cssText.replace(/url\("(?:[^"\\]|\\.)*"\)/, () => url);
    sheet.deleteRule(position);
    const replacement = sheet.cssRules[sheet.insertRule(text, position)];
    // There is no event for this. A sheet from another origin cannot be looked into.
    const isLoaded = (one) =>
      pathOf(importedUrl(one)) === null || (rulesOf(one.styleSheet) && importsOf(one.styleSheet).every(isLoaded));
    for (let waitedMs = 0; !isLoaded(replacement); waitedMs += 10) {
      if (waitedMs > SWAP_TIMEOUT_MS) throw new Error("The style sheet did not load.");
      await new Promise((resolve) => later(resolve, 10));
    }
  }

  // An open socket would keep the page out of the back-forward cache.
  addEventListener("pagehide", disconnect);
  addEventListener("pageshow", connect);
  document.addEventListener("visibilitychange", () => document.hidden || connect());
  connect();
  watch(tell, "policy" in tag.dataset, profile);
}
