// A selector engine for the element keys of a Doc Detective spec: `find={"elementText": "Save"}`.
(() => {
  const folded = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  function fits(wanted, actual) {
    if (actual === null) return false;
    return /^\/.+\/$/s.test(wanted) ? new RegExp(wanted.slice(1, -1)).test(actual) : actual === wanted;
  }
  const isButton = (element) => element.matches("input:is([type=button], [type=submit], [type=reset])");
  const textOf = (element) => folded(isButton(element) ? element.value : (element.innerText ?? element.textContent));

  const NAMED_BY_CONTENT = "a[href], button, summary, option, h1, h2, h3, h4, h5, h6, th, td, [role]";
  function nameOf(element) {
    const labels = folded(element.getAttribute("aria-labelledby")).split(" ").map((id) => document.getElementById(id));
    const pictured = [...element.querySelectorAll(":scope > :is(img[alt], [aria-label])")];
    const ways = [
      () => labels.filter(Boolean).map(textOf).join(" "),
      () => element.getAttribute("aria-label"),
      () => [...(element.labels ?? [])].map(textOf).join(" "),
      () => element.getAttribute("alt"),
      () => (isButton(element) || element.matches(NAMED_BY_CONTENT) ? textOf(element) : ""),
      () => (element.matches(NAMED_BY_CONTENT) ? pictured.map(nameOf).join(" ") : ""),
      () => element.getAttribute("title"),
      () => element.getAttribute("placeholder"),
    ];
    return ways.reduce((name, way) => name || folded(way()), "") || null;
  }

  const TESTS = {
    elementId: (element, wanted) => fits(wanted, element.getAttribute("id")),
    elementTestId: (element, wanted) => fits(wanted, element.getAttribute("data-testid")),
    elementClass: (element, wanted) => wanted.every((one) => [...element.classList].some((name) => fits(one, name))),
    elementAttribute: (element, wanted) =>
      Object.entries(wanted).every(([name, one]) =>
        typeof one === "boolean" ? element.hasAttribute(name) === one : fits(one, element.getAttribute(name)),
      ),
    elementAria: (element, wanted) => fits(wanted, nameOf(element)),
    // CSS may show a text in another letter case than the document has.
    elementText: (element, wanted) => [textOf(element), folded(element.textContent)].some((text) => fits(wanted.startsWith("/") ? wanted : folded(wanted), text)),
  };

  function selected(root, selector) {
    if (!/^\(*\.?\//.test(selector)) return [...root.querySelectorAll(selector)];
    const nodes = document.evaluate(selector, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: nodes.snapshotLength }, (_, index) => nodes.snapshotItem(index));
  }

  function matching(root, criteria) {
    let found = selected(root, criteria.selector ?? "body, body :not(script, style)");
    for (const [key, test] of Object.entries(TESTS)) {
      if (key in criteria) found = found.filter((element) => test(element, criteria[key]));
    }
    // Every ancestor of a text has that text too, and the innermost is meant.
    if ("elementText" in criteria) found = found.filter((element, index) => !element.contains(found[index + 1] ?? null));
    return found;
  }

  function identified(root, identifier) {
    for (const key of ["elementText", "selector", "elementAria", "elementId", "elementTestId"]) {
      try {
        // "Search" is the button that says so, and not a <search> element.
        const found = key === "selector" && /^[A-Z][a-z]+$|^\/.+\/$/.test(identifier) ? [] : matching(root, { [key]: identifier });
        if (found.length) return found;
      } catch (error) {
        if (key !== "selector") throw error;
      }
    }
    return [];
  }

  function queryAll(root, body) {
    const criteria = JSON.parse(body);
    const found = "identifier" in criteria ? identified(root, criteria.identifier) : matching(root, criteria);
    const shown = found.filter((element) => element.getClientRects().length);
    return shown.length ? shown : found;
  }
  return { queryAll, query: (root, body) => queryAll(root, body)[0] ?? null };
})()
