// Makes the events of a move in the page, which is far quicker than real input. Each move says whether it could be made.
(controls, clock) => {
  "use strict";
  const CODES = { Backspace: 8, Tab: 9, Enter: 13, Escape: 27, " ": 32, PageUp: 33, PageDown: 34, End: 35, Home: 36, Delete: 46 };
  Object.assign(CODES, { ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 });
  const COMMON = { bubbles: true, cancelable: true, composed: true, view: window };
  const DRAG_STEPS = 4;
  const FRAME_MS = 16;
  /** The field that has been typed in, and has not yet told of its change. */
  let edited = null;

  // The browser knows of no pointer that could be captured.
  Element.prototype.setPointerCapture = Element.prototype.releasePointerCapture = () => {};

  function focused() {
    let element = document.activeElement ?? document.body;
    while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  function commit() {
    const field = edited;
    edited = null;
    field?.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function focus(element) {
    if (edited !== element) commit();
    focused().blur?.();
    element.focus?.({ preventScroll: true });
  }

  /** Where a real pointer would come down, and on what. Null if something else covers the element. */
  function aim(element, at) {
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const box = element.getBoundingClientRect();
    const [x, y] = at ? [box.left + element.clientLeft + at[0], box.top + element.clientTop + at[1]] : [box.left + box.width / 2, box.top + box.height / 2];
    const target = element.getRootNode().elementFromPoint(x, y);
    return controls.isWithin(target, [element]) && !controls.isWithin(target, controls.avoided()) ? { target, x, y } : null;
  }

  function point(name, { target, x, y }, buttons, more = {}) {
    const facts = { ...COMMON, clientX: x, clientY: y, buttons, detail: Number(name !== "move"), ...more };
    target.dispatchEvent(new PointerEvent(`pointer${name}`, { ...facts, pointerId: 1, pointerType: "mouse", isPrimary: true }));
    return target.dispatchEvent(new MouseEvent(`mouse${name}`, facts));
  }

  async function drag(element, { at, by }) {
    const start = aim(element, at);
    if (!start) return false;
    point("move", start, 0);
    if (point("down", start, 1)) focus(element);
    let end = start;
    for (let step = 1; by && step <= DRAG_STEPS; step++) {
      end = { ...start, x: start.x + (by[0] * step) / DRAG_STEPS, y: start.y + (by[1] * step) / DRAG_STEPS };
      point("move", end, 1, { movementX: by[0] / DRAG_STEPS, movementY: by[1] / DRAG_STEPS });
      await clock.advance();
    }
    point("up", end, 0);
    start.target.dispatchEvent(new PointerEvent("click", { ...COMMON, clientX: end.x, clientY: end.y, detail: 1 }));
    return true;
  }

  function keyFacts(name) {
    const key = name === "Space" ? " " : name;
    const code = /^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : /^\d$/.test(key) ? `Digit${key}` : name;
    const keyCode = CODES[key] ?? key.toUpperCase().charCodeAt(0);
    return { ...COMMON, key, code, keyCode, which: keyCode };
  }

  /** The key is down for `ms`, or for a frame, since a game may only look then. */
  async function press(element, { key, ms }) {
    if (element) focus(element);
    const [target, facts] = [focused(), keyFacts(key)];
    const isField = target.matches("input, textarea");
    if (controls.isWithin(target, controls.avoided())) return false;
    if (target.dispatchEvent(new KeyboardEvent("keydown", facts))) {
      const charCode = facts.key.length === 1 ? facts.key.charCodeAt(0) : key === "Enter" && 13;
      if (charCode) target.dispatchEvent(new KeyboardEvent("keypress", { ...facts, charCode, keyCode: charCode, which: charCode }));
      if (key === "Tab" || (key === "Enter" && isField)) commit();
      if (key === "Tab") target.blur();
      if (key === "Enter" && target.matches("input")) submit(target.form);
      else if (/Enter|Space/.test(key) && target.matches("button")) target.click();
    }
    for (let heldMs = 0; heldMs <= (ms ?? 0); heldMs += FRAME_MS) await clock.advance();
    target.dispatchEvent(new KeyboardEvent("keyup", facts));
    return true;
  }

  function submit(form) {
    const button = form?.querySelector("button:not([type=button], [type=reset]), input[type=submit]");
    if (button) button.click();
    else form?.requestSubmit();
  }

  async function type(element, { text, key }) {
    focus(element);
    const before = element.value;
    if (element.isContentEditable) {
      getSelection().selectAllChildren(element);
      document.execCommand("insertText", false, text);
    } else {
      // A framework may have put a setter of its own on the element, to see only the changes that a user makes.
      const set = (value) => Reflect.set(Object.getPrototypeOf(element), "value", value, element);
      set(element.maxLength >= 0 ? text.slice(0, element.maxLength) : text);
      if (element.value !== text) return (set(before), false);
      element.dispatchEvent(new InputEvent("input", { ...COMMON, inputType: "insertText", data: text }));
      if (text !== before) edited = element;
      if (/range|color|date|time|month|week/.test(element.type)) commit();
    }
    if (key) await press(null, { key });
    return true;
  }

  function select(element, { text }) {
    if (![...element.options].some((option) => option.value === text)) return false;
    element.value = text;
    for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, COMMON));
    return true;
  }

  function scroll(element, { by: [deltaX, deltaY] }) {
    const { target, x, y } = (element && aim(element)) ?? { target: document.documentElement, x: 0, y: 0 };
    if (target.dispatchEvent(new WheelEvent("wheel", { ...COMMON, clientX: x, clientY: y, deltaX, deltaY }))) scrollBy(deltaX, deltaY);
    return true;
  }

  return { click: drag, drag, press, type, select, scroll };
}
