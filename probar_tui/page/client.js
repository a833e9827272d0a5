// probar's hot reload. It runs before the page's own scripts, and leaves no element or global behind.
(() => {
  "use strict";
  const tag = document.currentScript;
  tag.remove();
  if (window.__probarDriven) return;

  // Taken now, because the app may replace them.
  const { WebSocket, URL } = window;
  const later = window.setTimeout.bind(window);

  const home = new URL("..", tag.src);
  const reloadOnAny = "any" in tag.dataset; // Listings and error pages, which any file may change.
  const CAUGHT_UP = "__probarCaughtUp";
  const SWAP_TIMEOUT_MS = 5000;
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
    socket.onopen = () => (failures = 0);
    socket.onmessage = (event) => receive(JSON.parse(event.data));
    socket.onclose = () => {
      socket = null;
      later(connect, Math.min(100 * 2 ** failures++, 1000));
    };
  }

  function disconnect() {
    if (!socket) return;
    socket.onclose = null;
    socket.close();
    socket = null;
  }

  function receive(message) {
    if (message.type === "outdated") return catchUp(message.version);
    if (message.type !== "file_change") return;
    version = message.version;
    if (reloadOnAny || message.action === "reload") reload();
    else if (message.action === "css") swaps = swaps.then(() => swap(message.path)).catch(reload);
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

  function importsOf(sheet) {
    try {
      return [...sheet.cssRules].filter((rule) => rule instanceof CSSImportRule);
    } catch {
      return []; // Not loaded, or another origin's.
    }
  }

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
        if (pathOf(owner.href) === path) work.push(swapLink(owner));
        else work.push(...[...importsNaming(path, owner.sheet)].map(swapImport));
      }
    }
    // A script fetched it, or it is in a closed shadow root: only a reload can apply it.
    if (!work.length && loadedSheets.has(path)) reload();
    await Promise.all(work);
  }

  const loading = (link) =>
    new Promise((resolve, reject) => {
      link.addEventListener("load", resolve, { once: true });
      link.addEventListener("error", reject, { once: true });
      later(reject, SWAP_TIMEOUT_MS);
    });

  // A copy holds the styles while the page's own element, which the app may refer to, loads them.
  async function swapLink(link) {
    const href = fresh(link.href);
    if (link.disabled) return void (link.href = href);
    const copy = Object.assign(link.cloneNode(), { href });
    copy.removeAttribute("id");
    link.after(copy);
    // An @import that fails is an error too, though the rest of the sheet applies.
    const applied = (one) => loading(one).catch(() => (one.sheet?.cssRules.length ? null : Promise.reject()));
    try {
      await applied(copy);
      link.href = href;
      await applied(link);
    } finally {
      copy.remove();
    }
  }

  // The old rule stays until the new one has loaded, for which there is no event.
  async function swapImport(rule) {
    const sheet = rule.parentStyleSheet;
    const position = () => [...sheet.cssRules].indexOf(rule);
    const text = rule.cssText.replace(/url\("(?:[^"\\]|\\.)*"\)/, () => `url(${JSON.stringify(fresh(importedUrl(rule)))})`);
    const replacement = sheet.cssRules[sheet.insertRule(text, position() + 1)];
    for (let waitedMs = 0; !replacement.styleSheet; waitedMs += 10) {
      if (waitedMs > SWAP_TIMEOUT_MS) throw new Error("The style sheet did not load.");
      await new Promise((resolve) => later(resolve, 10));
    }
    sheet.deleteRule(position());
  }

  // An open socket would keep the page out of the back-forward cache.
  addEventListener("pagehide", disconnect);
  addEventListener("pageshow", connect);
  document.addEventListener("visibilitychange", () => document.hidden || connect());
  connect();
})();
