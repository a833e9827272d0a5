// CSS selectors as Playwright's actions read them: every combinator also passes into open shadow roots.
(() => {
  "use strict";
  const parentOf = (element) => element.parentElement ?? element.parentNode?.host ?? null;

  function* shadowRootsIn(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let element = root; element; element = walker.nextNode()) {
      if (!element.shadowRoot) continue;
      yield element.shadowRoot;
      yield* shadowRootsIn(element.shadowRoot);
    }
  }

  /** A list of chains. Each is a list of compound selectors, with the combinator that comes before each. */
  function parse(selector) {
    const chains = [[]];
    let [depth, combinator] = [0, " "];
    for (const [token] of selector.matchAll(/\\[\da-f]{1,6}\s?|\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|./gis)) {
      const chain = chains.at(-1);
      if (depth === 0 && token === ",") {
        chains.push([]);
        combinator = " ";
      } else if (depth === 0 && /^[\s>+~]$/.test(token)) {
        combinator = token.trim() || combinator || " ";
      } else {
        if (combinator) chain.push({ combinator, compound: "" });
        combinator = "";
        chain.at(-1).compound += token;
        if (token === "(" || token === "[") depth++;
        if (token === ")" || token === "]") depth--;
      }
    }
    return chains;
  }

  function matchesChain(element, chain, place) {
    if (!element.matches(chain[place].compound)) return false;
    if (place === 0) return true;
    const { combinator } = chain[place];
    const step = " >".includes(combinator) ? parentOf : (sibling) => sibling.previousElementSibling;
    for (let other = step(element); other; other = step(other)) {
      if (matchesChain(other, chain, place - 1)) return true;
      if (">+".includes(combinator)) return false;
    }
    return false;
  }

  /** The document's own matches, and then those of each shadow root. */
  function all(selector) {
    const found = [...document.querySelectorAll(selector)];
    let chains, candidates;
    for (const root of shadowRootsIn(document)) {
      chains ??= parse(selector);
      candidates ??= chains.map((chain) => chain.at(-1).compound).join();
      for (const element of root.querySelectorAll(candidates)) {
        if (chains.some((chain) => matchesChain(element, chain, chain.length - 1))) found.push(element);
      }
    }
    return found;
  }

  /** What is rendered inside an element, through its shadow roots and slots. */
  function text(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const isComposed = node.localName === "slot" || node.querySelector("slot") || !shadowRootsIn(node).next().done;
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

  return { all, text };
})()
