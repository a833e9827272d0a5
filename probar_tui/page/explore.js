// The explorer's side in each document: it makes a list of moves, and says what came of them.
(parts, slowMs) => {
  "use strict";
  const { makeClock, makeControls, makeInput, makeSigns } = parts;
  const ANSWER_MS = 25;
  const PATIENCE_MS = 1000;
  const WORKER_MS = 150;
  const MAX_ASKED = 20;
  const clock = makeClock();
  const controls = makeControls();
  const input = makeInput(controls, clock);
  const signs = makeSigns();
  const [slowed, asked] = [new Set(), new Set()];
  let [isSlow, hasMoved, hasThrown, fetching, workerCalls, instances] = [false, false, false, 0, 0, 0];

  globalThis[Symbol.for("probar.modules")]?.subscribe({ instance: () => instances++ });
  for (const name of ["error", "unhandledrejection"]) addEventListener(name, () => (hasThrown = true));
  const around = (owner, name, traps) => (owner[name] = new Proxy(owner[name], traps));
  around(Worker.prototype, "postMessage", { apply: (...call) => (workerCalls++, Reflect.apply(...call)) });
  around(window, "fetch", {
    async apply(...call) {
      fetching++;
      const response = await Reflect.apply(...call).finally(() => fetching--);
      if (response.url.includes("/__probar/")) return response;
      if (hasMoved && asked.size < MAX_ASKED) asked.add(response.url);
      if (!isSlow) return response;
      slowed.add(response.url);
      return new Promise((resolve) => setTimeout(resolve, slowMs, response));
    },
  });
  /** For each XMLHttpRequest that is open and not synchronous, a URL of its own. */
  const opened = new WeakMap();
  around(XMLHttpRequest.prototype, "open", {
    apply(open, request, args) {
      Reflect.apply(open, request, args);
      opened.set(request, args.length < 3 || args[2] ? new URL(args[1], document.baseURI) : null);
    },
  });
  around(XMLHttpRequest.prototype, "abort", { apply: (...call) => (opened.delete(call[1]), Reflect.apply(...call)) });
  around(XMLHttpRequest.prototype, "send", {
    apply(send, request, args) {
      const url = opened.get(request);
      function start() {
        if (opened.get(request) !== url) return;
        Reflect.apply(send, request, args);
        if (url) fetching++;
        if (url) request.addEventListener("loadend", () => fetching--, { once: true });
      }
      if (url && hasMoved && asked.size < MAX_ASKED) asked.add(url.href);
      if (!isSlow || !url) return start();
      slowed.add(url.href);
      setTimeout(start, slowMs);
    },
  });

  /** The same in a frame of this origin. */
  const explorerIn = (selector) => {
    const frame = controls.find(selector);
    return frame?.contentDocument ? frame.contentWindow.__probarExplorer : undefined;
  };

  async function pass(ms) {
    await clock.until(() => !fetching, PATIENCE_MS);
    await clock.advance(ms);
    if (workerCalls) await clock.until(() => false, WORKER_MS);
    workerCalls = 0;
  }

  async function make({ frame, ...move }, isPatient) {
    if (frame.length) return (await explorerIn(frame[0])?.make({ ...move, frame: frame.slice(1) }, isPatient)) ?? false;
    if (move.type === "slow") return (isSlow = true);
    if (move.type === "wait") return (await pass(move.ms), true);
    // Real input waits for its element, and a playbook gets that for nothing.
    if (isPatient && move.selector && !controls.find(move.selector)) {
      await clock.advance(PATIENCE_MS);
      if (fetching || workerCalls) await clock.until(() => controls.find(move.selector), PATIENCE_MS);
    }
    const element = move.selector ? controls.find(move.selector) : null;
    if ((move.selector && !element) || !(await input[move.type](element, move))) return false;
    await clock.until(() => !fetching, ANSWER_MS);
    await clock.advance();
    return true;
  }

  function list() {
    return controls.list().flatMap((control) => {
      if (control.kind !== "frame") return [{ ...control, frame: [] }];
      return (explorerIn(control.selector)?.list() ?? []).map((inner) => ({ ...inner, frame: [control.selector, ...inner.frame] }));
    });
  }

  /** It stops at an error, and after `mostMs`. `made` has the signs of each move, or null for one that could not be made. */
  async function play(moves, { isPatient, mostMs }) {
    const [made, end] = [[], new Date().getTime() + mostMs];
    hasThrown = false;
    for (const move of moves) {
      hasMoved = true;
      made.push((await make(move, isPatient)) ? signs() : null);
      if (hasThrown || new Date().getTime() > end) break;
    }
    globalThis[Symbol.for("probar.flush")]?.();
    return { made, has_thrown: hasThrown, controls: list(), instances, avoided: controls.matched() };
  }

  const words = () => ({ keys: controls.keyWords(), text: document.body?.innerText.slice(0, 5000) ?? "" });
  const requests = () => ({ slowed: [...slowed], asked: [...asked] });
  Object.defineProperty(window, "__probarExplorer", { value: { play, make, list, words, requests } });
}
