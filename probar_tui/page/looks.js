// What a snapshot and an accessibility check need to know of the page.
(() => {
  "use strict";
  const INTERACTIVE = "a[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex], [contenteditable], [role=button], [role=link], [role=checkbox], [role=switch], [onclick]";
  const MARKS = ["outlineStyle", "outlineWidth", "outlineColor", "boxShadow", "borderTopColor", "borderBottomColor", "borderBottomWidth", "backgroundColor", "backgroundImage", "color", "textDecorationLine", "transform", "filter", "opacity", "fontWeight"];
  const box = (element) => element.getBoundingClientRect();
  const isVisible = (element) => box(element).width > 1 && box(element).height > 1 && getComputedStyle(element).visibility === "visible";

  function nameOf(element) {
    if (element.id) return `#${CSS.escape(element.id)}`;
    const text = (element.ariaLabel ?? element.textContent).replace(/\s+/g, " ").trim().slice(0, 30);
    return element.localName + [...element.classList].slice(0, 2).map((name) => `.${name}`).join("") + (text && ` "${text}"`);
  }

  function need(selector) {
    const element = selector ? __probarQuery.first(selector) : document.body;
    if (!element) throw new Error(`Nothing matches '${selector}'.`);
    return element;
  }

  function finishAnimations() {
    for (const animation of document.getAnimations()) {
      if (animation.effect.getComputedTiming().endTime !== Infinity) animation.finish();
    }
  }

  // An outline that is not drawn, or not seen, is no mark, whatever its other properties say.
  function appearance(element) {
    finishAnimations();
    const around = [[element], [element, "::before"], [element, "::after"], [element.parentElement], [element.nextElementSibling]];
    return around.filter(([one]) => one).map(([one, pseudo]) => {
      const style = getComputedStyle(one, pseudo);
      const hidden = style.outlineStyle === "none" || !parseFloat(style.outlineWidth) || /^rgba.*, 0\)$/.test(style.outlineColor);
      return MARKS.map((mark) => (hidden && mark.startsWith("outline") ? "" : style[mark])).join();
    }).join();
  }

  const isIn = (part, element) => Boolean(element) && (part.contains(element) || isIn(part, element.getRootNode().host));

  function active(root = document) {
    return root.activeElement?.shadowRoot?.activeElement ? active(root.activeElement.shadowRoot) : root.activeElement;
  }

  let [before, start, stops, sheet, spinning] = [null, null, new Map(), null, []];
  let [gpuCanvases, hiding] = [[], []];
  return {
    /** Stills what CSS animates and hides the caret. Gives the part to keep, and the parts to mask. */
    async pose(selector, masks) {
      await document.fonts.ready;
      finishAnimations();
      spinning = document.getAnimations().filter((animation) => animation.playState !== "finished").map((animation) => [animation, animation.playState]);
      for (const [animation] of spinning) animation.pause(), (animation.currentTime = 0);
      (sheet = new CSSStyleSheet()).replaceSync("* { caret-color: transparent !important }");
      document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
      if (selector) need(selector).scrollIntoView({ block: "nearest", behavior: "instant" });
      const edges = (element) => ["left", "top", "right", "bottom"].map((edge) => Math.round(box(element)[edge]));
      const isGpu = (canvas) => globalThis[Symbol.for("probar.gpuCanvases")]?.has(canvas) && isVisible(canvas);
      gpuCanvases = __probarQuery.all("canvas").filter((canvas) => isGpu(canvas) && isIn(need(selector), canvas) && !masks.flatMap((mask) => __probarQuery.all(mask)).some((mask) => isIn(mask, canvas)));
      return { hasGpuCanvas: gpuCanvases.length > 0, keep: selector && edges(need(selector)), masks: masks.flatMap((mask) => (need(mask), __probarQuery.all(mask).map(edges))) };
    },
    hideGpuCanvases() {
      hiding = gpuCanvases.map((canvas) => canvas.animate({ objectPosition: ["1e5px 0", "1e5px 0"] }, 1e9));
    },
    relax() {
      for (const animation of hiding.splice(0)) animation.cancel();
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((one) => one !== sheet);
      for (const [animation, state] of spinning.splice(0)) if (state === "running") animation.play();
    },

    /** Text that is drawn before the text that comes before it in the document, within one row, column or grid. */
    misread(selector) {
      const found = [];
      for (const parent of [need(selector), ...need(selector).querySelectorAll("*")]) {
        const inFlow = (child) => child.textContent.trim() && isVisible(child) && !/absolute|fixed|sticky/.test(getComputedStyle(child).position);
        const children = [...parent.children].filter(inFlow);
        const { direction, columnCount, writingMode } = getComputedStyle(parent);
        if (columnCount !== "auto" || writingMode !== "horizontal-tb") continue;
        children.slice(1).forEach((later, place) => {
          const [a, b] = [box(children[place]), box(later)];
          const [isBehind, isAhead] = [b.right <= a.left + 1, b.left >= a.right - 1][direction === "rtl" ? "reverse" : "slice"]();
          const wraps = getComputedStyle(later).display === "inline" || getComputedStyle(children[place]).display === "inline";
          const isAbove = b.bottom <= a.top + 1 && !isAhead;
          if (!wraps && (isAbove || (isBehind && b.top < a.bottom - 1))) found.push([nameOf(later), `is drawn before ${nameOf(children[place])}, and read after it`]);
        });
      }
      return found;
    },

    /** Tab then starts from the top. Gives how many presses could be needed. */
    beginTabbing() {
      [before, stops] = [active(), new Map()];
      document.body.prepend((start = Object.assign(document.createElement("span"), { tabIndex: -1 })));
      start.focus({ preventScroll: true });
      return Math.min(500, document.querySelectorAll(INTERACTIVE).length * 2 + 5);
    },
    /** After a press: true until the focus has left the page or come round. */
    noteStop() {
      const element = active();
      if (!element || element === document.body || element === start || (stops.has(element) && element !== [...stops.keys()].at(-1))) return false;
      if (!stops.has(element)) stops.set(element, appearance(element));
      return true;
    },
    endTabbing(selector, expected) {
      const scope = document.querySelector("dialog:modal, [aria-modal=true]:not([hidden])") ?? need(selector);
      start.focus({ preventScroll: true });
      start.remove();
      const reached = [...stops.keys()].filter((element) => isIn(need(selector), element));
      const focus = reached.filter((element) => isVisible(element) && appearance(element) === stops.get(element)).map((element) => [nameOf(element), "looks the same with the focus as without"]);
      const clickable = [...scope.querySelectorAll("*")].filter((element) => element.matches(INTERACTIVE) || (element.onclick && !element.matches("canvas, form, label, :has(a, button, input)")));
      const isExcused = (element) => element.matches(":disabled, [aria-disabled=true], [inert] *, [type=radio], [role=tab], [role^=menuitem], [role=option], details:not([open]) > :not(summary) *") || (element.tabIndex < 0 && element.matches("[tabindex]:not(a, button, input, select, textarea, [role=button])"));
      const order = clickable.filter((element) => isVisible(element) && !isExcused(element) && !stops.has(element)).map((element) => [nameOf(element), "cannot be reached with Tab"]);
      order.push(...reached.filter((element) => element.tabIndex > 0).map((element) => [nameOf(element), "jumps the queue with a positive tabindex"]));
      const places = expected.map((one) => reached.indexOf(need(one)));
      places.forEach((place, index) => {
        if (place < 0 || place < places[index - 1]) order.push([expected[index], place < 0 ? "is not a tab stop" : `comes before ${expected[index - 1]}`]);
      });
      before?.focus?.({ preventScroll: true });
      return { order, focus, stops: reached.length };
    },
  };
})()
