// The tape's part for input. It notes each raw event, and in a replay dispatches the same one to the same element.
(tape) => {
  "use strict";
  const KEYS = ["key", "code", "keyCode", "charCode", "which", "location", "repeat"];
  const MODIFIERS = ["altKey", "ctrlKey", "metaKey", "shiftKey"];
  const MOUSE = ["clientX", "clientY", "screenX", "screenY", "movementX", "movementY", "button", "buttons", "detail", ...MODIFIERS];
  const KINDS = [
    ["PointerEvent", "pointerdown pointermove pointerup pointercancel pointerover pointerout pointerenter pointerleave", [...MOUSE, "pointerId", "pointerType", "isPrimary", "pressure", "width", "height"]],
    ["MouseEvent", "mousedown mousemove mouseup mouseover mouseout mouseenter mouseleave click dblclick auxclick contextmenu", MOUSE],
    ["WheelEvent", "wheel", [...MOUSE, "deltaX", "deltaY", "deltaZ", "deltaMode"]],
    ["KeyboardEvent", "keydown keypress keyup", [...KEYS, ...MODIFIERS]],
    ["UIEvent", "touchstart touchmove touchend touchcancel", MODIFIERS],
    ["InputEvent", "input", ["data", "inputType"]],
    ["AnimationEvent", "animationend", ["animationName", "elapsedTime"]],
    ["TransitionEvent", "transitionend", ["propertyName", "elapsedTime"]],
    ["Event", "change submit focusin focusout scroll popstate hashchange", ["state"]],
  ];
  const kinds = new Map(KINDS.flatMap(([kind, types, fields]) => types.split(" ").map((type) => [type, { kind, fields }])));
  const TOUCH_LISTS = ["touches", "targetTouches", "changedTouches"];
  const SECRET = /passw|secret|token|api.?key|one-time-code|cc-(number|csc)/i;

  // An event that the app causes itself comes again by itself in a replay.
  let depth = 0;
  function inside(native, self, args) {
    depth++;
    try {
      return Reflect.apply(native, self, args);
    } finally {
      depth--;
    }
  }
  for (const name of ["click", "focus", "blur"]) tape.wrap(HTMLElement.prototype, name, inside);
  tape.wrap(EventTarget.prototype, "dispatchEvent", inside);
  tape.wrap(HTMLFormElement.prototype, "requestSubmit", inside);
  for (const name of ["setPointerCapture", "releasePointerCapture", "requestPointerLock"]) {
    tape.wrap(Element.prototype, name, (native, self, args) => (tape.isReplaying() ? undefined : Reflect.apply(native, self, args)));
  }

  function selectorOf(node) {
    if (!(node instanceof Element)) return node === window ? "window" : "document";
    const root = node.getRootNode();
    const host = root.host ? `${selectorOf(root.host)} >>> ` : "";
    const steps = [];
    for (let element = node; element; element = element.parentElement) {
      if (element.id && root.getElementById?.(element.id) === element) return host + [`#${CSS.escape(element.id)}`, ...steps].join(" > ");
      if (element === document.body) return ["body", ...steps].join(" > ");
      const alike = [...(element.parentNode?.children ?? [])].filter((other) => other.localName === element.localName);
      steps.unshift(CSS.escape(element.localName) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : ""));
    }
    return host + steps.join(" > ");
  }

  function find({ on }) {
    if (on === "window" || on === "document") return window[on];
    return on.split(" >>> ").reduce((scope, part) => (scope === document ? scope : scope?.shadowRoot)?.querySelector(part), document);
  }

  const secrets = new WeakSet();
  function isSecret(element) {
    if (element.localName === "input" && SECRET.test(`${element.type} ${element.name} ${element.id} ${element.autocomplete}`)) secrets.add(element);
    return secrets.has(element) && !["checkbox", "radio", "button", "submit"].includes(element.type);
  }

  let labelled = null;
  function describe(event, target) {
    const { type } = event;
    const data = { type, on: selectorOf(target) };
    for (const field of kinds.get(type).fields) if (event[field]) data[field] = event[field];
    // The replayed click on a label, a checkbox or a submit button brings these with it.
    const isEcho = type === "click" && labelled === target;
    if (type === "click") labelled = target.closest?.("label")?.control === target ? null : target.closest?.("label")?.control;
    const isEdit = type === "input" || type === "change";
    if (isEcho || (isEdit && ["checkbox", "radio"].includes(target.type)) || (type === "submit" && event.submitter)) return null;
    if (type === "focusout" && event.relatedTarget) return null;
    if (isEdit && target.type === "file") return tape.beyond("uploaded files");
    if (isEdit && target.localName === "select") data.chosen = [...target.selectedOptions].map((option) => option.value);
    else if (isEdit) data[target.isContentEditable ? "html" : "value"] = target.isContentEditable ? target.innerHTML : target.value;
    if (isSecret(target) && (isEdit || data.key)) data.secret = (target.name || target.id || "password").replace(/\W/g, "_").toUpperCase();
    if (type === "scroll") data.to = target === document ? [scrollX, scrollY] : [target.scrollLeft, target.scrollTop];
    if (type === "popstate" || type === "hashchange") data.url = tape.relative(location.href);
    if (event.relatedTarget) data.other = selectorOf(event.relatedTarget);
    for (const list of event.touches ? TOUCH_LISTS : []) data[list] = [...event[list]].map((one) => [one.identifier, one.clientX, one.clientY]);
    if (type === "pointerdown" && target instanceof Element) {
      const { x, y } = target.getBoundingClientRect();
      Object.assign(data, { at: [Math.round(event.clientX - x), Math.round(event.clientY - y)], tag: target.localName });
    }
    return data;
  }

  const stamp = (event, when) => Object.defineProperty(event, "timeStamp", { value: when, configurable: true });
  function listen(event) {
    if (depth || tape.isQuiet()) return;
    if (tape.isReplaying()) return event.isTrusted && event.stopImmediatePropagation();
    const data = describe(event, event.composedPath()[0]);
    if (data) stamp(event, tape.write("input", data));
    if (["click", "keydown", "submit"].includes(event.type)) tape.flush(); // The page may be about to leave.
  }
  for (const type of kinds.keys()) addEventListener(type, listen, { capture: true, passive: true });
  for (const type of ["dragstart", "drop", "paste"]) addEventListener(type, () => tape.beyond("drag and drop, and the clipboard"), true);
  addEventListener("resize", () => tape.beyond("the window's size"));

  function dispatch(data, when) {
    const { type, on, state, ...init } = data;
    const target = find(data);
    if (type === "focusin") return target.focus({ preventScroll: true });
    if (type === "focusout") return target.blur();
    if (type === "submit") return target.requestSubmit();
    if (data.to) (target === document ? window : target).scrollTo({ left: data.to[0], top: data.to[1], behavior: "instant" });
    if (data.url) history.replaceState(state ?? null, "", data.url);
    if (data.chosen) for (const option of target.options) option.selected = data.chosen.includes(option.value);
    if ("html" in data) target.innerHTML = data.html;
    // Through the prototype, or a framework that watches the property takes it for its own doing.
    if ("value" in data) Reflect.set(Object.getPrototypeOf(target), "value", data.value, target);
    const stays = /(enter|leave)$|^scroll|^popstate|^hashchange/.test(type) && target !== document;
    const relatedTarget = data.other ? find({ on: data.other }) : null;
    const event = new window[kinds.get(type).kind](type, { ...init, relatedTarget, bubbles: !stays, cancelable: true, composed: true, view: window });
    const touch = ([identifier, clientX, clientY]) => ({ identifier, target, clientX, clientY, pageX: clientX + scrollX, pageY: clientY + scrollY });
    for (const list of data.touches ? TOUCH_LISTS : []) {
      const touches = data[list].map(touch);
      event[list] = Object.assign(touches, { item: (index) => touches[index] });
    }
    if (type === "popstate") event.state = state ?? null;
    for (const field of ["keyCode", "charCode", "which"]) if (data[field]) Object.defineProperty(event, field, { value: data[field] });
    target.dispatchEvent(stamp(event, when));
  }

  return { find, dispatch, isSecret };
}
