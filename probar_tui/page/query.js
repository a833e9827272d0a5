// Finds elements by any selector, with the engine that actions use (see browser/selector_engine.py), and reads them.
(() => {
  "use strict";
  const MAX_PARSED = 1000;
  const PLAIN = /^[#.]?[a-z_][\w-]*$/i; // As in config/selectors.py. These need no engine.
  const parsed = new Map();
  let engine = null;

  function startEngine() {
    const { InjectedScript, finder } = window.__probarEngine();
    // These two would add listeners to the app's window, which only Playwright's own input needs.
    class Engine extends InjectedScript {
      _setupGlobalListenersRemovalDetection() {}
      _setupHitTargetInterceptors() {}
    }
    const started = new Engine(window, { customEngines: [], testIdAttributeName: "data-testid" });
    started._engines.set("find", finder);
    return started;
  }

  /** `label=` and `testid=` in Playwright's words, as `for_playwright` in config/selectors.py writes them. */
  function translate(selector) {
    const ownPart = /(?<=^|>>)\s*(label|testid)\s*=\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.*?)\s*(?=>>|$)/s;
    const quoted = /"(?:\\.|[^"\\])*"/s;
    return selector.replace(new RegExp(`${ownPart.source}|${quoted.source}`, "gs"), (whole, kind, body) => {
      if (!kind) return whole;
      let matcher = JSON.stringify(body) + (kind === "label" ? "i" : "s");
      if (/^\/.+\/[a-z]*$/s.test(body)) matcher = body;
      if (/^(["']).*\1$/s.test(body)) matcher = `${JSON.stringify(body.slice(1, -1).replace(/\\(.)/gs, "$1"))}s`;
      return kind === "label" ? `internal:label=${matcher}` : `internal:testid=[data-testid=${matcher}]`;
    });
  }

  function allPlain(selector, root) {
    const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
    return [...root.querySelectorAll(selector), ...hosts.flatMap((host) => allPlain(selector, host.shadowRoot))];
  }

  function all(selector) {
    if (PLAIN.test(selector)) return allPlain(selector, document);
    engine ??= startEngine();
    if (parsed.size > MAX_PARSED) parsed.clear();
    if (!parsed.has(selector)) parsed.set(selector, engine.parseSelector(translate(String(selector))));
    return engine.querySelectorAll(parsed.get(selector), document);
  }

  /** The first match, or null. */
  const first = (selector) => (PLAIN.test(selector) && document.querySelector(selector)) || (all(selector)[0] ?? null);

  const aria = () => (engine ??= startEngine()).utils;
  const roleOf = (element) => aria().getAriaRole(element) ?? "";
  const nameOf = (element) => aria().normalizeWhiteSpace(aria().getElementAccessibleNameText(element, false));

  function hasShadowRoot(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let element = root; element; element = walker.nextNode()) {
      if (element.shadowRoot) return true;
    }
    return false;
  }

  /** What is rendered inside an element, through its shadow roots and slots. */
  function text(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const isComposed = node.localName === "slot" || node.querySelector("slot") || hasShadowRoot(node);
    if (!isComposed) return node.innerText ?? node.textContent;
    const assigned = node.assignedNodes?.() ?? [];
    const children = assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
    return children.map(textWithin).join("");
  }

  function textWithin(child) {
    const display = child.nodeType === Node.ELEMENT_NODE ? getComputedStyle(child).display : "inline";
    if (display === "none") return "";
    return /^(inline|contents)/.test(display) && child.localName !== "br" ? text(child) : ` ${text(child)} `;
  }

  /** True or false; null for what is no checkbox, radio button or switch. */
  function isChecked(element) {
    const control = element.control ?? element;
    if (control.matches("input[type=checkbox], input[type=radio]")) return control.checked;
    return control.hasAttribute("aria-checked") ? control.getAttribute("aria-checked") === "true" : null;
  }

  return { all, first, text, roleOf, nameOf, isChecked };
})()
