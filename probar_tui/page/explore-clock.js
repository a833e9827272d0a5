// The explorer's clock. Time still passes by itself, and advance() makes more of it pass at once, with its timers and frames.
() => {
  "use strict";
  const FRAME_MS = 16;
  const MAX_STEPS = 30;
  const real = Object.fromEntries(
    ["setTimeout", "setInterval", "clearTimeout", "requestAnimationFrame", "cancelAnimationFrame"].map((name) => [name, window[name].bind(window)]),
  );
  const [realNow, realDate] = [performance.now.bind(performance), Date.now];
  const [timers, frames] = [new Map(), new Map()];
  let skewMs = 0;
  performance.now = () => realNow() + skewMs;
  Date.now = () => realDate() + Math.floor(skewMs);

  function timerOf(name, repeats) {
    return (callback, ms, ...args) => {
      if (typeof callback !== "function") return real[name](callback, ms);
      const delayMs = Number(ms) || 0;
      const timer = { due: performance.now() + delayMs };
      timer.fire = () => {
        timer.due = performance.now() + delayMs;
        if (!repeats) window.clearTimeout(id);
        callback(...args);
      };
      const id = real[name](timer.fire, ms);
      timers.set(id, timer);
      return id;
    };
  }
  window.setTimeout = timerOf("setTimeout", false);
  window.setInterval = timerOf("setInterval", true);
  window.clearTimeout = window.clearInterval = (id) => void (timers.delete(id), real.clearTimeout(id));
  window.cancelAnimationFrame = (id) => void (frames.delete(id), real.cancelAnimationFrame(id));
  window.requestAnimationFrame = (callback) => {
    function fire() {
      window.cancelAnimationFrame(id);
      callback(performance.now());
    }
    const id = real.requestAnimationFrame(fire);
    frames.set(id, { due: 0, fire });
    return id;
  };

  const channel = new MessageChannel();
  const waiting = [];
  channel.port1.onmessage = () => waiting.shift()();
  const nextTask = () => new Promise((resolve) => channel.port2.postMessage(waiting.push(resolve)));

  async function fireDue(pending) {
    const due = [...pending].filter(([, entry]) => entry.due <= performance.now()).sort(([, a], [, b]) => a.due - b.due);
    for (const [id, entry] of due) {
      try {
        if (pending.has(id)) entry.fire();
      } catch (error) {
        reportError(error);
      }
      await undefined;
    }
  }

  async function advance(ms = FRAME_MS) {
    const steps = Math.min(MAX_STEPS, Math.ceil(ms / FRAME_MS));
    for (let step = 0; step < steps; step++) {
      skewMs += ms / steps;
      await fireDue(timers);
      await fireDue(frames);
      await nextTask();
    }
  }

  /** In real time. */
  async function until(holds, mostMs) {
    const end = realNow() + mostMs;
    while (!holds() && realNow() < end) await new Promise((resolve) => real.setTimeout(resolve, 2));
  }

  return { advance, until };
}
