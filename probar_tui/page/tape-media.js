// The tape's part for sound and WebGL: their clocks, the answers to their queries, and the turns of their events.
(tape) => {
  "use strict";
  const COMPLETION_STATUS = 0x91b1;
  const SAME_FRAME_MS = 8;

  // ---- Sound. A replay runs faster than the speakers, so it makes their events itself. ----

  const audio = globalThis.BaseAudioContext?.prototype;
  for (const [owner, name] of [[audio, "currentTime"], [audio, "state"], [globalThis.AudioContext?.prototype, "outputLatency"]]) {
    const property = owner && Object.getOwnPropertyDescriptor(owner, name);
    if (!property) continue;
    const get = function () {
      return tape.reading(`audio ${name}`, property.get.call(this));
    };
    Object.defineProperty(owner, name, { ...property, get });
  }
  tape.wrap(globalThis.AudioContext?.prototype, "getOutputTimestamp", (native, self) => {
    return JSON.parse(tape.reading("audio timestamp", JSON.stringify(native.call(self))));
  });
  for (const name of ["resume", "suspend", "close"]) {
    tape.wrap(globalThis.AudioContext?.prototype, name, (native, self) => {
      const promise = native.call(self);
      if (!tape.isOn()) return promise;
      // With no real gesture, a browser never lets it start.
      return tape.gated(tape.numbered(`audio ${name}`), tape.isReplaying() ? Promise.resolve(void promise.catch(() => {})) : promise);
    });
  }
  tape.wrap(audio, "decodeAudioData", (native, self, [bytes, onDecoded, onError]) => {
    if (!tape.isOn()) return native.call(self, bytes, onDecoded, onError);
    const promise = tape.gated(tape.numbered("decodeAudioData"), native.call(self, bytes));
    if (onDecoded || onError) promise.then(onDecoded, onError);
    return promise;
  });

  /** Live, each real event is noted. In a replay, real ones are dropped, and `make` gives one at each recorded turn. */
  function summoned(target, type, make) {
    const name = `${type} of ${tape.numbered("sound")}`;
    if (tape.isReplaying()) tape.summons(name, () => target.dispatchEvent(make()));
    const listen = (event) => {
      if (!event.isTrusted) return;
      if (tape.isReplaying() || (tape.isHeld() && type === "audioprocess")) event.stopImmediatePropagation();
      else tape.write(name);
    };
    target.addEventListener(type, listen, true);
  }
  // It listens as the source is made, so as to come before the app.
  const hearEnd = (source) => summoned(source, "ended", () => new Event("ended"));
  for (const kind of ["AudioBufferSourceNode", "OscillatorNode", "ConstantSourceNode"]) tape.construct(kind, hearEnd);
  for (const name of ["createBufferSource", "createOscillator", "createConstantSource"]) {
    tape.wrap(audio, name, (native, context) => {
      const source = native.call(context);
      if (tape.isOn()) hearEnd(source);
      return source;
    });
  }
  tape.wrap(audio, "createScriptProcessor", (native, context, args) => {
    const node = Reflect.apply(native, context, args);
    const buffer = (channels) => context.createBuffer(channels || 1, node.bufferSize, context.sampleRate);
    const make = () => new AudioProcessingEvent("audioprocess", { playbackTime: 0, inputBuffer: buffer(args[1] ?? 2), outputBuffer: buffer(args[2] ?? 2) });
    if (tape.isOn()) summoned(node, "audioprocess", make);
    return node;
  });
  tape.construct("AudioContext", (context) => summoned(context, "statechange", () => new Event("statechange")));
  tape.construct("AudioWorkletNode", () => tape.beyond("audio worklets"));
  tape.wrap(audio, "createAnalyser", (native, self) => (tape.beyond("audio analysers"), native.call(self)));

  // ---- WebGL ----

  const asReading = (name) => (native, self, args) => tape.reading(name, Reflect.apply(native, self, args));
  const contexts = [globalThis.WebGLRenderingContext?.prototype, globalThis.WebGL2RenderingContext?.prototype];
  for (const name of ["getQueryParameter", "getSyncParameter", "clientWaitSync"]) tape.wrap(contexts[1], name, asReading(name));
  for (const owner of contexts) {
    for (const name of ["getProgramParameter", "getShaderParameter"]) {
      tape.wrap(owner, name, (native, self, args) => (args[1] === COMPLETION_STATUS ? asReading(name) : Reflect.apply)(native, self, args));
    }
    tape.wrap(owner, "getExtension", (native, self, args) => {
      const extension = Reflect.apply(native, self, args);
      if (extension?.getQueryObjectEXT && !Object.hasOwn(extension, "getQueryObjectEXT")) {
        tape.wrap(extension, "getQueryObjectEXT", asReading("getQueryObjectEXT"));
      }
      return extension;
    });
  }

  // A browser empties a WebGL canvas once it has shown it, so a checkpoint would find it blank. While pixels are
  // wanted, the picture is preserved, and is emptied here as the next one is begun.
  function empty(gl, clear) {
    const [colour, mask] = [gl.COLOR_CLEAR_VALUE, gl.COLOR_WRITEMASK].map((name) => gl.getParameter(name));
    const [depth, depthMask, stencil] = [gl.DEPTH_CLEAR_VALUE, gl.DEPTH_WRITEMASK, gl.STENCIL_CLEAR_VALUE].map((name) => gl.getParameter(name));
    const isScissored = gl.isEnabled(gl.SCISSOR_TEST);
    function set(colours, masks, ...rest) {
      gl.clearColor(...colours);
      gl.colorMask(...masks);
      gl.clearDepth(rest[0]);
      gl.depthMask(rest[1]);
      gl.clearStencil(rest[2]);
    }
    gl.disable(gl.SCISSOR_TEST);
    set([0, 0, 0, 0], [true, true, true, true], 1, true, 0);
    clear.call(gl, gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    set(colour, mask, depth, depthMask, stencil);
    if (isScissored) gl.enable(gl.SCISSOR_TEST);
  }

  function emptyBeforeEachPicture(gl) {
    const { clear } = gl;
    let drawnAt = -Infinity;
    for (const name of ["clear", "drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced", "drawRangeElements", "blitFramebuffer"]) {
      tape.wrap(gl, name, (native, self, args) => {
        if (tape.turnTime() - drawnAt > SAME_FRAME_MS && !gl.isContextLost() && !gl.getParameter(gl.FRAMEBUFFER_BINDING)) {
          drawnAt = tape.turnTime();
          empty(gl, clear);
        }
        return Reflect.apply(native, self, args);
      });
    }
  }

  const [unreadable, opened] = [new WeakSet(), new WeakSet()];
  tape.wrap(HTMLCanvasElement.prototype, "getContext", (native, canvas, [kind, options]) => {
    const preserves = /webgl/.test(kind) && !options?.preserveDrawingBuffer && !opened.has(canvas) && tape.isOn() && tape.isThorough();
    const context = native.call(canvas, kind, preserves ? { ...options, preserveDrawingBuffer: true } : options);
    if (context) opened.add(canvas);
    if (context && preserves) emptyBeforeEachPicture(context);
    if (context && kind === "webgpu") unreadable.add(canvas);
    return context;
  });

  return { isReadable: (canvas) => !unreadable.has(canvas) };
}
