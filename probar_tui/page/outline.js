// The page as its roles and names, and the selector that a user would write for an element. Takes query.js's result.
(query) => {
  "use strict";
  const MAX_ROWS = 1500;
  const MAX_NAME = 80;
  const WITHOUT_ROW = ["", "generic", "none", "presentation", "paragraph", "strong", "emphasis", "code", "rowgroup"];
  const NAMED_BY_CONTENT = /^(button|link|heading|tab|option|menuitem.*|checkbox|radio|switch|tooltip|cell|columnheader|rowheader|gridcell)$/;
  const FIELD = "input:not([type=button], [type=submit], [type=reset], [type=image]), select, textarea";
  const folded = (text) => text.replace(/\s+/g, " ").trim();
  const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
  const isWritable = (text) => Boolean(text) && text.length <= MAX_NAME && !text.includes("${");

  function remembering(compute) {
    const known = new Map();
    return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
  }
  const all = remembering(query.all);
  const nameOf = remembering(query.nameOf);
  const findsOnly = (selector, element) => all(selector).length === 1 && all(selector)[0] === element;

  /** By its label, or by its role and name, where that matches it alone. Otherwise "". */
  function semanticSelector(element) {
    const [role, name] = [query.roleOf(element), nameOf(element)];
    if (!isWritable(name)) return "";
    if (element.matches(FIELD)) {
      const spellings = [...(/^\w[\w ]*$/.test(name) ? [`label=${name}`] : []), `label=${quoted(name)}`];
      const label = spellings.find((selector) => findsOnly(selector, element));
      if (label) return label;
    }
    const twins = WITHOUT_ROW.includes(role) ? [] : all(`role=${role}`).filter((other) => nameOf(other) === name);
    return twins.length === 1 && twins[0] === element ? `role=${role}[name=${quoted(name)}]` : "";
  }

  /** One that matches it alone; the less it depends on the page's structure, the better. */
  function selectorOf(element) {
    const [role, testId] = [query.roleOf(element), element.getAttribute("data-testid")];
    const semantic = semanticSelector(element);
    if (semantic) return semantic;
    if (isWritable(testId) && findsOnly(`testid=${quoted(testId)}`, element)) {
      return `testid=${/^[\w-]+$/.test(testId) ? testId : quoted(testId)}`;
    }
    if (element.id && element.getRootNode() === document && document.getElementById(element.id) === element) {
      return `#${CSS.escape(element.id)}`;
    }
    const hasRole = !WITHOUT_ROW.includes(role) && all(`role=${role}`).includes(element);
    const name = hasRole && isWritable(nameOf(element)) ? nameOf(element) : "";
    const kind = hasRole ? `role=${role}` : CSS.escape(element.localName);
    const twins = all(kind).filter((other) => !name || nameOf(other) === name);
    const selector = name ? `${kind}[name=${quoted(name)}]` : kind;
    return twins.length === 1 ? selector : `${selector} >> nth=${twins.indexOf(element)}`;
  }

  function stateOf(element) {
    const isSecret = element.matches("input[type=password]");
    const checked = query.isChecked(element);
    const value = element.matches(FIELD) && checked === null && element.value ? `= ${isSecret ? "••••••" : element.value}` : "";
    const states = [folded(value).slice(0, MAX_NAME), checked && "checked", element.matches(":disabled") && "disabled"];
    return states.filter(Boolean).join(" ");
  }

  function childrenOf(element) {
    const assigned = element.assignedNodes?.() ?? [];
    return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
  }

  /** [depth, role, name, state, selector] for each element with a role, and for each text that is no element's name. */
  function rows() {
    const found = [];
    function visit(element, depth, isInName) {
      const style = getComputedStyle(element);
      if (style.display === "none" || element.getAttribute("aria-hidden") === "true" || found.length >= MAX_ROWS) return;
      const role = element.localName === "canvas" || element.localName === "iframe" ? element.localName : query.roleOf(element);
      const isShown = style.visibility === "visible";
      const hasRow = isShown && (!WITHOUT_ROW.includes(role) || element.matches(FIELD));
      if (hasRow) found.push([depth, role || "input", nameOf(element).slice(0, 200), stateOf(element), selectorOf(element)]);
      const hidesText = isInName || !isShown || NAMED_BY_CONTENT.test(role) || element.matches("textarea, canvas, iframe, noscript");
      for (const child of childrenOf(element)) {
        if (child instanceof Element) visit(child, depth + Number(hasRow), hidesText || Boolean(child.control));
        else if (child instanceof Text && !hidesText && folded(child.data)) {
          found.push([depth + Number(hasRow), "text", folded(child.data).slice(0, 200), "", textSelector(element, folded(child.data))]);
        }
      }
    }
    if (document.body) visit(document.body, 0, false);
    return found.slice(0, MAX_ROWS);
  }

  /** A text that has a place of its own is likely to change, so its element's id comes first. */
  function textSelector(element, text) {
    return element.id || element.hasAttribute("data-testid") || !isWritable(text) ? selectorOf(element) : `text=${quoted(text)}`;
  }

  return { rows, selectorOf, semanticSelector };
}
