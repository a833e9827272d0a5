// What a playbook's conditions can call. Evaluates to a function that makes the helpers;
// `missed` hears of each selector that matched nothing, so that a failure can name the nearest ones.
(missed) => {
  function $$(selector) {
    const found = __probarQuery.all(selector);
    if (!found.length) missed(selector);
    return found;
  }

  const $ = (selector) => __probarQuery.first(selector) ?? (missed(selector), null);

  // A missing element is an error: `text('#typo') !== 'Error'` must not pass.
  function need(selector) {
    const element = $(selector);
    if (!element) throw new Error(`nothing matches '${selector}'`);
    return element;
  }

  function isVisible(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(element).visibility === "visible";
  }

  function text(selector) {
    const element = need(selector);
    if (element.matches("input, textarea, select")) return element.value;
    return __probarQuery.text(element).replace(/\s+/g, " ").trim();
  }

  // The memories that this page makes, imports or is given as exports. A memory never shrinks.
  const memories = [];
  function track(...values) {
    for (const memory of values) {
      if (memory instanceof WebAssembly.Memory && !memories.some(({ ref }) => ref.deref() === memory)) {
        memories.push({ ref: new WeakRef(memory), bytes: memory.buffer.byteLength });
      }
    }
  }
  function memoryMb() {
    if (!memories.length) throw new Error("this page has no WebAssembly memory of its own yet");
    for (const one of memories) one.bytes = one.ref.deref()?.buffer.byteLength ?? one.bytes;
    return memories.reduce((sum, { bytes }) => sum + bytes, 0) / 2 ** 20;
  }
  let instances = 0;
  globalThis[Symbol.for("probar.modules")]?.subscribe({ memory: (memory) => track(memory), instance: () => instances++ });
  // A worker whose script probar served says so when it instantiates a module; see telemetry.js.
  new BroadcastChannel("__probar").onmessage = ({ data }) => (instances += data.kind === "instantiated");

  // Taken now, before the tape takes over the app's clock.
  const now = performance.now.bind(performance);
  const later = setTimeout.bind(window);
  async function within(ms, test) {
    const deadline = now() + ms;
    while (!(await test())) {
      if (now() >= deadline) return false;
      await new Promise((resolve) => later(resolve, 10));
    }
    return true;
  }

  return {
    $,
    $$,
    text,
    within,
    has_element: (selector) => $(selector) !== null,
    element_visible: (selector) => $$(selector).some(isVisible),
    element_enabled: (selector) => !need(selector).matches(":disabled, [aria-disabled=true]"),
    element_checked(selector) {
      const checked = __probarQuery.isChecked(need(selector));
      if (checked === null) throw new Error(`'${selector}' is not a checkbox, a radio button or a switch`);
      return checked;
    },
    element_count: (selector) => $$(selector).length,
    attribute: (selector, name) => need(selector).getAttribute(name),
    console_contains: (wanted) => globalThis[Symbol.for("probar.console")].contains(wanted),
    wasm_instances: () => instances,
    peak_memory_mb: memoryMb,
    text_changes_within(selector, ms) {
      const before = text(selector);
      return within(ms, () => text(selector) !== before);
    },
  };
}
