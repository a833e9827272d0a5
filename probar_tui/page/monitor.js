// Watches the page for a playbook's run, and posts every state entered with its checks' verdicts at that moment.
// It looks after each change to the DOM and at each frame, so a state that lasts one frame is still seen.
(conditions) => {
  const { attempt, isPromise, judge } = conditions;
  const frame = requestAnimationFrame.bind(window);
  const later = setTimeout.bind(window);
  const documentId = `${performance.timeOrigin}`;
  const busy = new Set();
  const broken = new Set();
  let machine = null;
  let current = null;
  let entries = 0;
  let unjudged = null;
  let observed = { state: null, error: "" };
  let watched = new Map();
  let outbox = [];
  let delivered = Promise.resolve();

  function post(message) {
    if (outbox.push(message) === 1) queueMicrotask(flush);
  }

  /** Settles once the run has all that was posted. */
  function flush() {
    if (outbox.length) delivered = window.__probarPost(outbox).catch(() => {});
    outbox = [];
    return delivered;
  }

  const parsing = () => document.readyState === "loading";
  const judgeKey = (key) => judge(machine.code[key]);
  const all = (values, use) => (values.some(isPromise) ? Promise.all(values).then(use) : use(values));

  /** Starts `work` unless its last promise is still out. */
  function alone(name, work) {
    if (busy.has(name)) return;
    const outcome = work();
    if (!isPromise(outcome)) return;
    busy.add(name);
    outcome.finally(() => busy.delete(name));
  }

  // For the score of an app whose controls are made by its code, and are not in its HTML.
  const controls = new Set();
  function noteControls() {
    for (const element of document.querySelectorAll("button, input, select, textarea, [role=button]")) {
      const kept = ["id", "class", "name", "type", "role", "aria-label", "data-testid"].filter((name) => element.hasAttribute(name));
      const attributes = kept.map((name) => ` ${name}="${element.getAttribute(name).replaceAll('"', "&quot;")}"`).join("");
      const text = element.matches("select, textarea") ? "" : element.textContent.trim().slice(0, 40).replaceAll("<", "&lt;");
      if (controls.size < 500) controls.add(`<${element.localName}${attributes}>${text}</${element.localName}>`);
    }
    return [...controls];
  }

  function announce(state) {
    const id = `${documentId}/${++entries}`;
    window.__probarTape?.entered(state);
    noteControls();
    window.__probarTiming?.entered();
    post({ type: "entered", id, state, first: entries === 1 });
    return id;
  }

  function report({ id, keys, verdicts }) {
    all(verdicts, (settled) => post({ type: "judged", id, keys, verdicts: settled }));
  }

  function closeEntry() {
    if (unjudged) report(unjudged);
    unjudged = null;
  }

  // A check that fails on entry has until the next frame is drawn: nobody can have seen the page before that,
  // and frameworks update the DOM a moment after their state. While the HTML is parsed, checks are only provisional.
  function review(entry) {
    const failed = (verdict) => !isPromise(verdict) && !verdict.holds;
    const again = (verdict, index) => (entry.partial || failed(verdict) ? judgeKey(entry.keys[index]) : verdict);
    entry.verdicts = entry.verdicts?.map(again) ?? entry.keys.map(judgeKey);
    entry.partial = parsing();
    if (entry.partial) return;
    if (!entry.verdicts.some(failed)) return closeEntry();
    entry.due ??= frame(() =>
      later(() => {
        sample();
        if (unjudged === entry) closeEntry();
      }),
    );
  }

  function see(value) {
    const state = String(value ?? "") || null;
    observed = { state, error: "" };
    if (state === null) return;
    if (state === current) return unjudged && review(unjudged);
    closeEntry();
    const { invariants = [], arrivals = [] } = machine.states.get(state) ?? {};
    const assertions = arrivals.filter(([from]) => from === current || from === "*").flatMap(([, keys]) => keys);
    current = state;
    broken.clear();
    unjudged = { id: announce(state), keys: [...new Set([...invariants, ...assertions])] };
    review(unjudged);
  }

  function unseen(error) {
    observed = { state: null, error: String(error) };
  }

  // With nothing to observe, a state is entered when its invariants come to hold.
  function infer(state) {
    const { invariants, required } = machine.states.get(state);
    return all(invariants.map(judgeKey), (verdicts) => {
      const holds = verdicts.every((verdict, index) => verdict.holds || !required.includes(invariants[index]));
      if (holds && watched.get(state) === false) report({ id: announce(state), keys: invariants, verdicts });
      if (watched.has(state)) watched.set(state, holds);
    });
  }

  // With nothing to observe, `current` is the run's word, and the app may be a step ahead of it.
  const hasLeft = () => !watched.get(current) && [...watched.values()].includes(true);

  function checkViolation(key) {
    const state = current;
    return conditions.then(judgeKey(key), (verdict) => {
      if (!(verdict.holds || verdict.error) || state !== current || broken.has(key) || hasLeft()) return;
      broken.add(key);
      post({ type: "violated", state, key, verdict });
    });
  }

  function sample() {
    if (!machine || location.href === "about:blank") return;
    if (machine.observe) alone("observe", () => attempt(machine.observe, see, unseen));
    if (parsing()) return;
    for (const state of watched.keys()) alone(`state ${state}`, () => infer(state));
    for (const key of machine.states.get(current)?.violations ?? []) alone(key, () => checkViolation(key));
  }

  const everyFrame = () => (sample(), frame(everyFrame));
  let watchesFrames = false;
  new MutationObserver(sample).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  document.addEventListener("readystatechange", sample);
  addEventListener("pagehide", () => (closeEntry(), flush()));

  return {
    conditions,
    sample,
    controls: noteControls,
    define(definition) {
      machine = definition;
      if (machine.states.size && !watchesFrames) watchesFrames = Boolean(frame(everyFrame));
      conditions.define(definition.functions);
      if (current === null) watched = new Map(definition.watch.map((state) => [state, false]));
      else watched = new Map([...watched].filter(([state]) => machine.states.has(state)));
    },
    /** With nothing to observe: the state that the run is in, and those that may come next. */
    expect(state, next) {
      if (state !== current) broken.clear();
      current = state;
      watched = new Map(next.map((name) => [name, watched.get(name)]));
      sample();
      return flush();
    },
    rearm: () => (broken.clear(), sample(), flush()),
    /** Verdicts for now. Whatever led up to them reaches the run first. */
    async judge(codes) {
      sample();
      const verdicts = await Promise.all(codes.map(judge));
      if (verdicts.some(({ holds }) => !holds)) window.__probarTiming?.stillWaiting();
      await flush();
      return verdicts;
    },
    nextFrame: () => new Promise((resolve) => frame(() => later(resolve))).then(() => (sample(), flush())),
    observed: () => observed,
  };
}
