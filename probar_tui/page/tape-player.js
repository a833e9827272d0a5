// The tape's part that plays: it gives the app each delivery at its turn, and compares the page at each checkpoint.
(tape, inner) => {
  "use strict";
  const { pending, coming, timers, summons, until, nextTask, attempt, realNow, script, plan, enter, aside } = inner;
  const BRIEF_WAIT_MS = 2000;
  const WORKERS_SLOWDOWN = 6;
  const MAY_MISS_ITS_TARGET = /^(pointer|mouse)(move|over|out|enter|leave)|^drag(enter|over|leave|$)|^(scroll|focusout|transitionend|animationend)/;
  const scripted = new Set();
  let at = 0;
  let isLost = false; // The replay has diverged, so nothing more is compared or waited for.

  const unscripted = () => [...pending.keys()].filter((key) => !scripted.has(key));
  const timerOf = (key) => [...timers.values()].find((timer) => timer.key === key);

  function diverge(what) {
    if (!isLost) {
      tape.note("divergence", at, what);
      tape.flush();
    }
    isLost = true;
  }

  /** The app has not asked for what the tape has next. True if the replay is to stop for that. */
  function isStuck(what) {
    if (plan().version === 1 || isLost) {
      diverge(what);
      return false;
    }
    const awaited = [...pending.keys()].slice(0, 2).map((key) => `"${key}"`).join(" and ");
    tape.note("stuck", at, what + (awaited && what.endsWith("for it") ? `, but for ${awaited}` : ""));
    return true;
  }

  async function compareVersion1(data, patience) {
    const { kinds } = plan();
    tape.expect(data);
    if (isLost) return;
    // What probar does not control, such as a script that is loading, may be a moment behind.
    await until(() => !tape.difference(kinds), patience);
    const difference = tape.difference(kinds);
    if (difference) diverge(difference);
    else tape.note("compared", at, true);
  }

  /** True if the replay is to stop: the page differs, and the app waits for something that the tape does not have. */
  async function compare(data, patience) {
    const { kinds, leftOut, learns, comparesFrom } = plan();
    tape.expectCheckpoint(data);
    if (isLost || at < comparesFrom) return false;
    let found;
    await until(() => (found = tape.differences(kinds, leftOut)).every(([piece]) => piece.startsWith("memory")), patience);
    const awaited = unscripted().find((key) => !timerOf(key) || timerOf(key).due < tape.peek() - 100);
    if (awaited && found.some(([piece]) => /^(text|field)/.test(piece))) {
      return isStuck(`the app waits for "${awaited}", which the recording does not have`);
    }
    if (found.length) tape.note("differences", at, found);
    if (learns) for (const [piece] of found) leftOut.add(piece);
    else isLost = found.length > 0;
    if (!isLost) tape.note("compared", at, true);
    return false;
  }

  /** What a new build has asked for besides may still throw. Timers that are due before `limit` get their turn. */
  async function deliverUnscripted(limit, answersToo) {
    for (const key of unscripted()) {
      const [timer, deliver] = [timerOf(key), pending.get(key)];
      if (!(timer ? timer.kind !== "frame" && timer.kind !== "idle" && timer.due < limit : answersToo)) continue;
      await nextTask();
      if (pending.delete(key)) aside(() => deliver(tape.peek()));
    }
  }

  /** Once off the tape, the app still gets what it waits for, so that a new build can be held to a playbook. */
  function deliverOverdue() {
    for (const [key, deliver] of [...pending]) {
      const timer = timerOf(key);
      const isDue = !timer || timer.due + 100 < tape.peek();
      if (isDue && !scripted.has(key) && pending.delete(key)) attempt(() => deliver(tape.peek()));
    }
  }

  /** Whether a real pointer would reach the element. A new build may have covered or disabled it. */
  function isInReach(data) {
    const target = tape.find(data);
    if (!plan().checksTargets || data.type !== "pointerdown" || !data.at || !target || isLost) return true;
    const { x, y } = target.getBoundingClientRect();
    const [left, top] = [x + data.at[0], y + data.at[1]];
    const isInView = left >= 0 && top >= 0 && left < innerWidth && top < innerHeight;
    return !target.disabled && (!isInView || target.contains(target.getRootNode().elementFromPoint(left, top)));
  }

  /** True if the replay is to stop. */
  async function playInput(data, when, patience) {
    await until(() => tape.find(data) && isInReach(data), patience);
    if (!isInReach(data)) return isStuck(`${data.on} is covered, hidden or disabled`);
    enter(at);
    if (tape.find(data)) attempt(() => tape.dispatch(data, when));
    else if (!MAY_MISS_ITS_TARGET.test(data.type) || plan().version === 1) return isStuck(`a ${data.type} went to ${data.on}, which is not there`);
    return false;
  }

  /** A timer, a frame or an answer. True if the replay is to stop. */
  async function playDelivery(key, when, askedWithin, answeredWithin) {
    await until(() => pending.has(key) || coming.has(key), askedWithin);
    await until(() => !coming.has(key), answeredWithin);
    const [deliver, due] = [pending.get(key), /^(timer|interval)/.test(key) && timerOf(key)?.due];
    if (due && plan().version > 1) await deliverUnscripted(due - 100, false);
    enter(at);
    if (!pending.delete(key)) return isStuck(`the recording has "${key}" here, and the app ${coming.has(key) ? "still waits" : "did not ask"} for it`);
    await attempt(() => deliver(when));
    return false;
  }

  /** Plays up to the item `end`. It stops early at a script, which is the run's to compile, and gives that; or "stuck". */
  async function play(end, patience, isTheEnd) {
    const [tapeStart, realStart] = [tape.peek(), realNow()];
    const briefly = () => (isLost ? 30 : Math.min(patience, BRIEF_WAIT_MS));

    function timeToAsk(key, when) {
      if (key === "load") return patience;
      if (isLost || !plan().isLoose || /^(timer|frame|idle|interval)/.test(key)) return briefly();
      // A worker takes its real time, and the replay has skipped the waits in which it worked.
      const deadline = Math.max(WORKERS_SLOWDOWN * when, realStart + WORKERS_SLOWDOWN * (when - tapeStart));
      return Math.min(patience, BRIEF_WAIT_MS + Math.max(0, deadline - realNow()));
    }

    for (; at < end; at++) {
      if (typeof script()[at] === "number") continue;
      const [when, key, data] = script()[at];
      let stops = false;
      await nextTask();
      if (key === "script") {
        enter(at++);
        return data;
      }
      if (key === "checkpoint") {
        if (plan().version === 1) await compareVersion1(data, briefly() / 2);
        else stops = await compare(data, briefly() / 2);
        enter(at);
      } else if (key === "input") {
        stops = await playInput(data, when, briefly());
      } else if (summons.has(key)) {
        enter(at);
        attempt(summons.get(key));
      } else {
        stops = await playDelivery(key, when, timeToAsk(key, when), patience);
      }
      if (stops) {
        await tape.flush();
        return "stuck";
      }
      if (isLost) deliverOverdue();
      window.__probarRun?.sample();
    }
    await nextTask();
    if (isTheEnd) {
      await deliverUnscripted(tape.peek() + 100, true);
      await nextTask();
    }
    await tape.flush();
    return null;
  }

  return {
    play,
    position: () => at,
    expectItems(items, isFirst) {
      if (isFirst) scripted.clear();
      for (const item of items) scripted.add(item[1]);
    },
  };
}
