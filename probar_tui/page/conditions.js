// Evaluates a playbook's conditions, as playbook/code.py compiles them: each is a generator that yields
// [label, value] for every operand. Driving it here keeps the operands' values for a failure's message, and
// stays synchronous, so that a state is judged at the very moment, until an operand turns out to be a promise.
(makeHelpers) => {
  const MAX_NOTES = 6;
  let trace = null;
  let variables = {};
  const helpers = makeHelpers((selector) => trace?.missed.add(selector));

  const RUST = {
    len(value) {
      const isRecord = Object.prototype.toString.call(value) === "[object Object]";
      const length = value.length ?? value.size ?? (isRecord ? Object.keys(value).length : null);
      if (typeof length !== "number") throw new TypeError(`${show(value)} has no length`);
      return length;
    },
    is_empty: (value) => RUST.len(value) === 0,
    contains: (value, part) => (value.includes ? value.includes(part) : value.has(part)),
    starts_with: (value, part) => value.startsWith(part),
    ends_with: (value, part) => value.endsWith(part),
    is_some: (value) => value != null,
    is_none: (value) => value == null,
  };

  const runtime = {
    scope: helpers,
    rust(value, name, optional, ...args) {
      if (value == null && optional) return undefined;
      if (value == null && !["is_some", "is_none"].includes(name)) throw new TypeError(`.${name}() of ${value}`);
      return typeof value?.[name] === "function" ? value[name](...args) : RUST[name](value, ...args);
    },
    // To JavaScript, null, "" and [] are below any limit.
    ordered(left, operator, right) {
      const holds = { "<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right }[operator];
      const isNoNumber = (value) => value === null || typeof value === "boolean" || (typeof value === "string" && !value.trim()) || (Array.isArray(value) && !value.length);
      for (const [value, other] of holds ? [[left, right], [right, left]] : []) {
        if (typeof other === "number" && isNoNumber(value)) throw new TypeError(`${show(value) || '""'} is not a number, so it cannot be compared with ${other}`);
      }
      return holds;
    },
    variable(name) {
      if (Object.hasOwn(variables, name)) return variables[name];
      throw new Error(`\${${name}} is not set: capture it in an earlier step, or set it in the environment`);
    },
  };

  const isPromise = (value) => typeof value?.then === "function";
  const then = (value, use) => (isPromise(value) ? Promise.resolve(value).then(use) : use(value));

  function drive(code, own) {
    const steps = code(runtime);
    const depth = own.depth;
    function advance(input) {
      const outer = trace;
      trace = own;
      own.depth = depth + 1;
      let next;
      try {
        next = own.isAction || !window.__probarTape ? steps.next(input) : window.__probarTape.quietly(() => steps.next(input));
      } finally {
        trace = outer;
        own.depth = depth;
      }
      if (next.done) return next.value;
      const [label, operand] = next.value;
      return then(operand, (value) => {
        // A function is truthy, so `is_ready && ...` would hold whatever the app does.
        if (typeof value === "function" && /^[\w$]+$/.test(label ?? "")) {
          throw new TypeError(`${label} is a function: call it, with ()`);
        }
        if (label && own.notes.length < 100) own.notes.push({ label, value, depth });
        return advance(value);
      });
    }
    return advance();
  }

  const newTrace = () => ({ notes: [], missed: new Set(), depth: 0 });

  function show(value) {
    let text;
    if (value instanceof Element) text = value.cloneNode().outerHTML.replace(/<\/[^>]+>$/, "");
    else if (typeof value === "function") text = "a function";
    else if (typeof value !== "string" && (typeof value !== "object" || value instanceof Error)) text = String(value);
    else text = JSON.stringify(plain(value));
    return text.length > 2000 ? `${text.slice(0, 1999)}…` : text;
  }

  /** The value as JSON holds it, or else its text. */
  function plain(value) {
    try {
      return JSON.parse(JSON.stringify(value instanceof Set || value instanceof Map ? [...value] : value) ?? "null");
    } catch {
      return String(value);
    }
  }

  /** Calls `use(value, trace)`, or `failed(error, trace)`; at once where it can, else through a promise. */
  function attempt(code, use, failed, isAction = false) {
    const own = { ...newTrace(), isAction };
    try {
      const outcome = then(drive(code, own), (value) => use(value, own));
      return isPromise(outcome) ? outcome.catch((error) => failed(error, own)) : outcome;
    } catch (error) {
      return failed(error, own);
    }
  }

  function explain({ notes, missed }) {
    const lines = notes.sort((a, b) => a.depth - b.depth).map(({ label, value }) => `${label} → ${show(value)}`);
    return { holds: false, notes: [...new Set(lines)].slice(0, MAX_NOTES), missed: [...missed] };
  }

  const threw = (error, own) => ({ ...explain(own), error: String(error) });

  return {
    isPromise,
    then,
    attempt,
    define(functions) {
      runtime.scope = Object.assign(Object.create(null), helpers);
      for (const [name, code] of functions) {
        runtime.scope[name] = (...args) =>
          then(drive(code, trace ?? newTrace()), (value) => (typeof value === "function" ? value(...args) : value));
      }
    },
    setVariables(values) {
      variables = values;
    },
    judge: (code) =>
      attempt(
        code,
        (value, own) => {
          if (typeof value === "function") throw new TypeError("this is a function: call it, with ()");
          const isList = Array.isArray(value) || value instanceof NodeList || value instanceof HTMLCollection;
          if (isList && !value.length) throw new TypeError("this is an empty list, and to JavaScript any list is true: test its .length");
          return value ? { holds: true } : explain(own);
        },
        threw,
      ),
    /** `action` is given for a script that acts: it goes on the tape, to be run again in a replay. */
    value(code, action) {
      if (action && !window.__probarTape?.isReplaying()) window.__probarTape?.write("script", action);
      return attempt(code, (value) => ({ holds: true, value: plain(value), shown: show(value) }), threw, Boolean(action));
    },
    /** The simple selectors of what is on the page. */
    selectors() {
      const found = new Set();
      for (const element of [...document.querySelectorAll("body *")].slice(0, 5000)) {
        found.add(element.localName);
        if (element.id) found.add(`#${CSS.escape(element.id)}`);
        for (const name of element.classList) found.add(`.${CSS.escape(name)}`);
        for (const { name, value } of element.attributes) {
          if (/^(data-|name$|role$)/.test(name) && value.length < 40) found.add(`[${name}=${JSON.stringify(value)}]`);
        }
      }
      return [...found].slice(0, 5000);
    },
  };
}
