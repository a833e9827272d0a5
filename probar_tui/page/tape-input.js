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
    ["DragEvent", "dragstart drag dragenter dragover dragleave drop dragend", MOUSE],
    ["ClipboardEvent", "copy cut paste", []],
    ["InputEvent", "beforeinput input", ["data", "inputType"]],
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

  // A path from the top of a shadow root would also match further down.
  function within(root, path) {
    const isFromTop = (element) => path.split(" > ").reduce((node) => node?.parentNode, element) === root;
    return root?.host && path[0] !== "#" ? [...root.querySelectorAll(path)].find(isFromTop) : root?.querySelector(path);
  }

  function find({ on }) {
    if (on === "window" || on === "document") return window[on];
    return on.split(" >>> ").reduce((scope, part) => within(scope === document ? scope : scope?.shadowRoot, part), document);
  }

  const secrets = new WeakSet();
  function isSecret(element) {
    if (element.localName === "input" && SECRET.test(`${element.type} ${element.name} ${element.id} ${element.autocomplete}`)) secrets.add(element);
    return secrets.has(element) && !["checkbox", "radio", "button", "submit"].includes(element.type);
  }

  let labelled = null;
  let [isEditing, ignoresKey] = [false, false];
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
    if (type === "beforeinput" && !target.isContentEditable) return null;
    Object.assign(data, tape.carriedBy(event, target));
    if (isEdit && target.type === "file") return data;
    if (isEdit && target.localName === "select") data.chosen = [...target.selectedOptions].map((option) => option.value);
    else if (isEdit) data[target.isContentEditable ? "html" : "value"] = target.isContentEditable ? target.innerHTML : target.value;
    if (isSecret(target) && (isEdit || data.key)) data.secret = (target.name || target.id || "password").replace(/\W/g, "_").toUpperCase();
    if (type === "scroll") data.to = target === document ? [scrollX, scrollY] : [target.scrollLeft, target.scrollTop];
    if (type === "popstate" || type === "hashchange") data.url = tape.relative(location.href);
    if (event.relatedTarget) data.other = selectorOf(event.relatedTarget);
    for (const list of event.touches ? TOUCH_LISTS : []) data[list] = [...event[list]].map((one) => [one.identifier, one.clientX, one.clientY]);
    if ((type === "pointerdown" || type === "drop") && target instanceof Element) {
      const { x, y } = target.getBoundingClientRect();
      Object.assign(data, { at: [Math.round(event.clientX - x), Math.round(event.clientY - y)], tag: target.localName });
    }
    return data;
  }

  const stamp = (event, when) => Object.defineProperty(event, "timeStamp", { value: when, configurable: true });
  function listen(event) {
    if (ignoresKey && event.type === "keydown") return (ignoresKey = false), event.stopImmediatePropagation();
    // Chromium sends this from inside the app's own turn, as it removes the element that has the focus.
    if (event.type === "focusout" && event.isTrusted && tape.isOn() && !event.relatedTarget && /\n +at .*\n +at /.test(new Error().stack)) return;
    if (tape.isReplaying() && event.isTrusted && (isEditing || !(depth || tape.isQuiet()))) return event.stopImmediatePropagation();
    if (depth || tape.isQuiet() || tape.answersFromTape()) return;
    const data = describe(event, event.composedPath()[0]);
    if (data) stamp(event, tape.write("input", data));
    if (["click", "keydown", "submit"].includes(event.type)) tape.flush(); // The page may be about to leave.
  }
  for (const type of kinds.keys()) addEventListener(type, listen, { capture: true, passive: true });
  // These do not leave their shadow root, or not when they pass from one of its elements to another.
  const INNER = [...kinds.keys()].filter((type) => /^(input|change|submit|scroll|focusin)$|^(animation|transition)|(enter|leave|(?<!drag)over|(?<!focus)out)$/.test(type));
  tape.wrap(Element.prototype, "attachShadow", (native, self, args) => {
    const root = Reflect.apply(native, self, args);
    for (const type of tape.isOn() ? INNER : []) {
      root.addEventListener(type, (event) => event.composedPath().at(-1) === root && listen(event), { capture: true, passive: true });
    }
    return root;
  });
  addEventListener("blur", () => document.activeElement?.localName === "iframe" && tape.beyond("input in frames and popups"));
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
    const carried = tape.restoreCarried(data, target);
    if ("html" in data && tape.isOn()) (isEditing = true), tape.editAsTyped(data, target), (isEditing = false);
    else if ("html" in data) target.innerHTML = data.html;
    // Through the prototype, or a framework that watches the property takes it for its own doing.
    if ("value" in data) Reflect.set(Object.getPrototypeOf(target), "value", data.value, target);
    const stays = /^(mouse|pointer)(enter|leave)$|^scroll|^popstate|^hashchange/.test(type) && target !== document;
    const relatedTarget = data.other ? find({ on: data.other }) : null;
    const event = new window[kinds.get(type).kind](type, { ...init, ...carried, relatedTarget, bubbles: !stays, cancelable: true, composed: true, view: window });
    const touch = ([identifier, clientX, clientY]) => ({ identifier, target, clientX, clientY, pageX: clientX + scrollX, pageY: clientY + scrollY });
    for (const list of data.touches ? TOUCH_LISTS : []) {
      const touches = data[list].map(touch);
      event[list] = Object.assign(touches, { item: (index) => touches[index] });
    }
    if (type === "popstate") event.state = state ?? null;
    for (const field of ["keyCode", "charCode", "which"]) if (data[field]) Object.defineProperty(event, field, { value: data[field] });
    target.dispatchEvent(stamp(event, when));
  }

  /** While real events are sent: makes an edit that they have not made, as a paste or a choice from a list. */
  function makeUp(data) {
    const target = find(data);
    const isMade = ("value" in data && target?.value === data.value) || ("html" in data && data.inputType !== "insertFromPaste") || data.url === tape.relative(location.href);
    if (target && !isMade) dispatch(data, tape.peek());
  }

  /** Where a pointer's event belongs now, or null while its element is not shown. */
  function aim(data) {
    const target = find(data);
    const box = target?.getBoundingClientRect?.();
    if (!target || (box && (!target.checkVisibility() || target.disabled))) return null;
    return box && data.at ? [box.x + data.at[0], box.y + data.at[1]] : [data.clientX ?? 0, data.clientY ?? 0];
  }

  return { find, dispatch, isSecret, makeUp, aim, ignoreNextKey: () => (ignoresKey = true) };
}
