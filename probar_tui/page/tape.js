// Records a document, or replays it. Everything that wakes the app (a timer, a frame, an answer, an input) passes
// through `offer`. Live, it is delivered at once and its turn is noted; in a replay it waits for that turn.
//
// The tape is a list. [time, key, data?] is a delivery. A number is what the app then read from its clock, and -n
// repeats the last n times. The clock is the real one while live, so recording does not change what the app measures.
(parts) => {
  "use strict";
  const real = Object.fromEntries(
    ["setTimeout", "clearTimeout", "requestAnimationFrame", "cancelAnimationFrame", "requestIdleCallback", "cancelIdleCallback"].map(
      (name) => [name, window[name]?.bind(window)],
    ),
  );
  const realNow = performance.now.bind(performance);
  const RealDate = Date;
  const { MessageChannel } = window;
  const { stringify } = JSON; // Playwright carries one string many times faster than as many values.
  const MAX_ITEMS = 2e6;
  const QUIET_IDS = 1e9;
  const HOLD_GRACE_MS = 500;

  let header = { seed: crypto.getRandomValues(new Uint32Array(1))[0], epoch: Date.now() - Math.round(realNow()) };
  let name = `${performance.timeOrigin}/${header.seed}`;
  let script = null; // The items being replayed; null while live.
  let [readAt, repeats] = [0, 0];
  let [offset, time, quiet, logged, held, leaving] = [0, 0, 0, 0, false, false];
  let [outbox, notes, flushing, grace, wake] = [[], {}, 0, 0, () => {}];
  let [holdAt, dense, nextCheck, paused] = [[], false, Infinity, []];
  let [metered, stillAt, arrivals, frames] = [false, [], 0, 0];
  let [plan, values, turnTime, thorough, hasStandIns] = [null, {}, 0, false, false]; // `plan` is the cue of a replay.
  const [summons, readings, keeping] = [new Map(), new Map(), new Set()];
  const pending = new Map();
  const coming = new Set();
  const counts = new Map();

  function flush() {
    real.clearTimeout(flushing);
    const message = { ...notes, name, items: outbox, ...(logged === outbox.length && !plan && { ...header, url: relative(start) }) };
    [outbox, notes, flushing] = [[], {}, 0];
    return window.__probarTaped(stringify(message)).catch(() => {});
  }
  const soon = () => (flushing ||= real.setTimeout(flush, 250));

  function note(kind, key, value) {
    (notes[kind] ??= {})[key] = value;
    soon();
  }

  function log(item) {
    if (plan) return;
    if (logged >= MAX_ITEMS) return beyond("the end of a very long session");
    logged++;
    outbox.push(item);
    soon();
  }

  const mentioned = new Set();
  function beyond(source) {
    if (!mentioned.has(source) && !quiet) note("uncontrolled", source, mentioned.add(source) && true);
  }

  const start = location.href;
  const relative = (url) => (url.startsWith(`${location.origin}/`) ? url.slice(location.origin.length) : url);
  const liveNow = () => Math.max(time, Math.round((realNow() - offset) * 1000) / 1000);
  const peek = () => (script || held || metered ? time : liveNow());

  function now() {
    if (quiet) return peek();
    if (script) {
      if (!repeats && script[readAt] < 0) repeats = -script[readAt++];
      if (repeats) repeats--;
      else time = typeof script[readAt] === "number" ? script[readAt++] : time + 0.01; // Or a busy wait never ends.
      return time;
    }
    const value = held || metered ? Math.round(time * 100 + 1) / 100 : liveNow();
    const last = outbox.at(-1);
    if (value !== time || typeof last !== "number") log((time = value));
    else if (last < 0) outbox[outbox.length - 1]--;
    else log(-1);
    return time;
  }

  /** The key of the next of its kind. */
  function numbered(kind) {
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return `${kind} #${counts.get(kind)}`;
  }

  function isCheckpointDue(key, data) {
    // These events tell of a change that the browser has made already, and that a replay makes only as it sends them.
    const isLate = key === "input" && /^(input|change|click|popstate|hashchange)$/.test(data.type);
    if (isLate || key === "checkpoint") return false;
    return realNow() > nextCheck || data?.type === "pointerdown"; // A press may be the one that leaves the page.
  }

  function write(key, data, when = peek()) {
    if (dense && !plan && isCheckpointDue(key, data)) checkpoint();
    time = Math.max(time, when);
    if (key !== "checkpoint") turnTime = when;
    log(data === undefined ? [when, key] : [when, key, data]);
    return when;
  }

  function offer(key, deliver, when) {
    coming.delete(key);
    if (!script && !held) return deliver(write(key, undefined, when));
    pending.set(key, deliver);
    wake();
  }

  /** A value that the app reads, such as the audio clock. It is kept whenever it changes. */
  function reading(source, value) {
    if (!tape.isOn()) return value;
    const key = numbered(source);
    if (script && key in values) readings.set(source, values[key]);
    if (script) return readings.has(source) ? readings.get(source) : value;
    if (readings.get(source) !== value || key in values) tape.keep(key, value);
    readings.set(source, value);
    return value;
  }

  /** An event that cannot be held back. A replay waits for it at its turn, unless it has come already. */
  function turn(key) {
    if (!script) return write(key);
    const place = script.findIndex((item) => item[1] === key);
    if (place >= tape.position()) [readAt, repeats] = [place + 1, 0];
    offer(key, () => {});
  }

  function checkpoint() {
    const began = realNow();
    write("checkpoint", tape.takeCheckpoint(thorough));
    nextCheck = realNow() + 50 * Math.max(realNow() - began, 0.2); // At most 2% of the time.
  }

  // ---- Timers ----

  const timers = new Map();
  let lastId = 0;

  function arm(timer) {
    const fire = (stamp) => offer(timer.key, (when) => run(timer, when), stamp && Math.round((stamp - offset) * 1000) / 1000);
    timer.cancel?.();
    if (script) return void pending.set(timer.key, (when) => run(timer, when));
    if (held || (metered && (timer.kind === "frame" || timer.delay))) return;
    const [set, clear] = timer.kind === "frame" ? [real.requestAnimationFrame, real.cancelAnimationFrame] : [real.setTimeout, real.clearTimeout];
    const id = timer.kind === "frame" ? set(fire) : set(() => fire(), Math.max(0, Math.round(timer.due - peek())));
    timer.cancel = () => clear(id);
  }

  function run(timer, when) {
    if (timer.kind === "interval") {
      Object.assign(timer, { key: numbered(timer.name), due: Math.max(timer.due + timer.delay, when) });
      arm(timer);
    } else timers.delete(timer.id);
    const idle = { didTimeout: false, timeRemaining: () => Math.max(0, when + 10 - now()) };
    timer.callback.apply(window, timer.kind === "frame" ? [when] : timer.kind === "idle" ? [idle] : timer.args);
  }

  function schedule(kind, callback, wait, args) {
    const delay = Math.max(0, wait | 0);
    if (typeof callback !== "function") callback = ((code) => () => (0, eval)(code))(String(callback));
    // Named by its delay only if that is likely to be written in the code, and not worked out.
    const label = kind + (delay && delay % 10 === 0 ? ` ${delay}` : "");
    const timer = { id: ++lastId, kind, name: label, key: numbered(label), callback, args, delay, due: peek() + delay };
    timers.set(timer.id, timer);
    arm(timer);
    return timer.id;
  }

  function cancel(id) {
    const timer = timers.get(Number(id));
    timer?.cancel?.();
    if (timer) timers.delete(timer.id), pending.delete(timer.key);
  }

  const wrap = (owner, key, apply) => owner?.[key] && (owner[key] = new Proxy(owner[key], { apply }));
  for (const [set, clear, kind] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "interval"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
    ["requestIdleCallback", "cancelIdleCallback", "idle"],
  ]) {
    wrap(window, set, (native, _, args) => (quiet ? QUIET_IDS + native(...args) : schedule(kind, args[0], args[1], args.slice(2))));
    wrap(window, clear, (native, _, [id]) => (id > QUIET_IDS ? native(id - QUIET_IDS) : cancel(id)));
  }

  // ---- Clocks and chance ----

  const date = () => Math.floor(header.epoch + now());
  wrap(Performance.prototype, "now", now);
  wrap(Date, "now", date);
  window.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => String(new RealDate(date())),
    construct: (native, args, target) => Reflect.construct(native, args.length ? args : [date()], target),
  });
  Object.defineProperty(performance, "timeOrigin", { get: () => header.epoch, configurable: true });

  let state = null;
  function random32() {
    // sfc32
    if (!state) for (let warm = ((state = Int32Array.of(0x9e3779b9, 0x243f6a88, header.seed, 1)), 15); warm--; ) random32();
    const [a, b, c] = state;
    const sum = (a + b + state[3]++) | 0;
    state.set([b ^ (b >>> 9), c + (c << 3), ((c << 21) | (c >>> 11)) + sum]);
    return sum >>> 0;
  }
  wrap(Math, "random", (native) => (quiet ? native() : ((random32() >>> 5) * 2 ** 26 + (random32() >>> 6)) / 2 ** 53));
  wrap(Crypto.prototype, "getRandomValues", (native, self, [array]) => {
    native.call(self, array);
    const bytes = new Uint8Array(array.buffer, array.byteOffset, quiet ? 0 : array.byteLength);
    for (let place = 0; place < bytes.length; place++) bytes[place] = random32();
    return array;
  });
  wrap(Crypto.prototype, "randomUUID", () =>
    "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (mark) => (mark === "x" ? random32() & 15 : 8 + (random32() & 3)).toString(16)),
  );

  // ---- Standing still ----

  function hold() {
    real.clearTimeout(grace);
    if (held || script) return;
    [time, held] = [peek(), true];
    for (const timer of timers.values()) timer.cancel?.();
    paused = document.getAnimations().filter((animation) => animation.playState === "running");
    for (const animation of paused) animation.pause();
  }

  const channel = new MessageChannel();
  const turns = [];
  channel.port1.onmessage = () => turns.shift()();
  /** The app's promises settle between two deliveries, as they do between two tasks. */
  const nextTask = () => new Promise((resolve) => (turns.push(resolve), channel.port2.postMessage(0)));

  async function release() {
    real.clearTimeout(grace);
    if (!held) return;
    [offset, held] = [realNow() - time, false];
    for (const animation of paused.splice(0)) if (animation.playState === "paused") animation.play();
    for (const timer of timers.values()) arm(timer);
    for (const [key, deliver] of pending) {
      await nextTask();
      if (!held && pending.delete(key)) attempt(() => deliver(write(key)));
    }
  }

  // For snapshots, the clock moves only when the run says so, frame by frame, and stops at each new state.
  const waitedFor = new Set();
  async function advance(ms) {
    if (!metered || script) return;
    await until(() => held || [...coming].every((key) => waitedFor.has(key)), 3000);
    for (const key of coming) waitedFor.add(key);
    for (const [end, seen] = [frames + Math.ceil(ms * 0.06), arrivals]; frames < end && arrivals === seen && !held; ) {
      time = Math.max(time, Math.round(++frames / 0.06));
      const isFrame = (timer) => timer.kind === "frame";
      for (const timer of [...timers.values()].filter((one) => one.due <= time).sort((a, b) => isFrame(a) - isFrame(b) || a.due - b.due)) {
        await nextTask();
        if (!timers.has(timer.id) || held) continue;
        timer.cancel?.();
        attempt(() => offer(timer.key, (when) => run(timer, when)));
        window.__probarRun?.sample();
      }
    }
  }

  function attempt(work) {
    try {
      return work();
    } catch (error) {
      reportError(error);
    }
  }

  async function until(test, patience) {
    for (const end = realNow() + patience; !test() && realNow() < end; ) {
      await new Promise((resolve) => ((wake = resolve), real.setTimeout(resolve, 10)));
    }
  }

  /** What the parts may use besides `tape`, which the page can reach. */
  const inner = {
    pending, coming, timers, summons, until, nextTask, attempt, realNow,
    script: () => script,
    plan: () => plan,
    /** Moves the clock to the delivery at `place`. The readings that follow it on the tape are next. */
    enter(place) {
      const [when, key] = script[place];
      [time, readAt, repeats] = [Math.max(time, when), place + 1, 0];
      if (key !== "checkpoint") turnTime = when;
    },
    /** The work's readings of the clock use up none of the tape's. */
    aside(work) {
      const resume = [readAt, repeats];
      readAt = script.length;
      attempt(work);
      [readAt, repeats] = resume;
    },
  };

  let responses = {};
  const tape = {
    wrap, note, write, offer, numbered, relative, beyond, flush, hold, release, peek, advance, real,
    expected: (key) => (coming.add(key), key),
    stored: (key) => responses[key],
    reading, turn,
    kept: (key) => values[key],
    keep: (key, value) => void (plan || note("values", key, value)),
    keepLater(key, promise) {
      const kept = promise.then((value) => tape.keep(key, value), () => {}).then(() => keeping.delete(kept));
      keeping.add(kept);
    },
    /** Sends all that is recorded, once files and the like have been read. */
    drain: () => Promise.all(keeping).then(flush),
    summons: (key, fire) => summons.set(key, fire),
    /** The app has been given a stand-in that only the tape can feed, so the page cannot go live. */
    staysRecorded: () => (hasStandIns = true),
    place: () => logged,
    turnTime: () => turnTime,
    controlsAll: () => !mentioned.size,
    /** Whether the tape takes part in what version 1 did not control. */
    isOn: () => !quiet && plan?.version !== 1,
    isHeld: () => held,
    isThorough: () => thorough || Boolean(plan?.isThorough),
    /** True on the tape, and also while only its input is followed. */
    answersFromTape: () => plan !== null,
    isQuiet: () => quiet > 0,
    isReplaying: () => script !== null,
    isLeaving: () => leaving,
    /** What probar itself does in the page stays off the tape. */
    quietly(work) {
      quiet++;
      try {
        return work();
      } finally {
        quiet--;
      }
    },
    /** Before the document's own scripts: what to replay, or null to record. The last call counts. */
    cue(document) {
      [script, responses, values] = [document?.items ?? null, document?.responses ?? {}, document?.values ?? {}];
      plan = document && { ...document.plan, leftOut: new Set(document.plan.leftOut) };
      tape.expectItems(script ?? [], true);
      if (document) [header, name] = [{ seed: document.seed, epoch: document.epoch }, document.name];
      else [header, name] = [own, ownName];
    },
    /** Adds what has been recorded since the cue. */
    extend(more) {
      for (const item of more.items) script.push(item);
      Object.assign(responses, more.responses);
      Object.assign(values, more.values);
      plan = { ...more.plan, leftOut: new Set(more.plan.leftOut) };
      tape.expectItems(more.items, false);
    },
    name: () => name,
    /** Takes the time of a stop inside a module off the clock. */
    skip(ms) {
      if (held || script || metered) return;
      offset += Math.min(ms, realNow() - offset - time);
      for (const timer of timers.values()) arm(timer);
    },
    set(options) {
      ({ holdAt = holdAt, dense = dense, stillAt = stillAt, metered = metered, thorough = thorough } = options);
      if (metered) Object.assign(own, { seed: 1, epoch: RealDate.UTC(2025, 0, 1, 12) });
    },
    /** Time stops as a state is entered, in case the debugger is about to pause there or a picture is due. */
    entered(state) {
      arrivals++;
      if (held || script || !(holdAt === "*" || holdAt.includes(state) || stillAt.includes(state))) return;
      hold();
      grace = real.setTimeout(release, HOLD_GRACE_MS * (metered ? 6 : 1));
    },
    /** Gives the place on the tape. */
    mark() {
      const began = realNow();
      if (!plan) checkpoint();
      // The app's timers do not count the time that a large memory took.
      if (!script && !held && !metered && realNow() - began > 50) {
        offset += realNow() - began;
        for (const timer of timers.values()) arm(timer);
      }
      return [name, script ? tape.position() : logged];
    },
    /** Leaves the replay, with time standing still, and records from here on. False if it cannot. */
    goLive(length) {
      if (hasStandIns) return false;
      plan = null;
      tape.adoptMemory();
      for (const timer of timers.values()) pending.delete(timer.key);
      [script, logged, held, frames] = [null, length, true, Math.floor(time * 0.06 + 0.05)];
      return true;
    },
  };
  const [own, ownName] = [header, name];
  for (const part of parts) Object.assign(tape, part(tape, inner));
  addEventListener("load", () => offer("load", () => (nextCheck = 0)));
  addEventListener("beforeunload", () => ((leaving = true), flush()));
  addEventListener("pagehide", flush);
  real.setTimeout(flush);
  return tape;
}
