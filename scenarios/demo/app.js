// The explorer's state machine. The playbooks describe the same five states.
import { Engine } from "./engine.js";
import { PLACES } from "./places.js";

const ITERATIONS = { least: 50, usual: 400, most: 5000 };
// Deeper than this, neighbouring pixels round to the same double.
const ZOOM = { least: 1, most: 2 ** 32 };
const GALLERY_SIZE = 4;

const $ = (selector) => document.querySelector(selector);
const canvas = $("#view");
// The playbooks read pixels back, which is slow from a canvas on the GPU.
const context = canvas.getContext("2d", { willReadFrequently: true });
const { width, height } = canvas;

const view = { place: PLACES[0], palette: 0, x: 0, y: 0, zoom: 1, iterations: ITERATIONS.usual };
const gallery = [];
let module, engine, preview, worker;

// ---- State -----------------------------------------------------------------

const canExplore = () => ["ready", "rendered"].includes(document.body.dataset.state);

/** Updates the whole page in one go, so that it never disagrees with its state. */
function enter(state, status) {
  const focused = document.activeElement;
  if (document.body.dataset.state !== state) document.body.dataset.state = state;
  for (const control of document.querySelectorAll(".panel :is(button, input)")) {
    control.disabled = !canExplore();
  }
  $("#render").disabled = state !== "ready";
  $("#loading").hidden = true;
  $("#progress").hidden = state !== "rendering";
  $("#error").hidden = state !== "error";
  $("#status").textContent = status;
  if (engine) showReadings();
  // A disabled control drops the focus, which would strand a keyboard user.
  if (focused?.disabled) canvas.focus({ preventScroll: true });
}

function showReadings() {
  const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;
  $("#place").textContent = view.place.name;
  $("#family").textContent = view.place.seed ? "Julia set" : "Mandelbrot set";
  $("#zoom").textContent = `${view.zoom.toLocaleString("en")}×`;
  $("#depth").textContent = view.iterations;
  $("#heap").textContent = megabytes(engine.wasm.heap_used());
  $("#memory").textContent = megabytes(engine.wasm.memory.buffer.byteLength);
}

function fail(title, advice) {
  $("#error-title").textContent = title;
  $("#error-message").textContent = advice;
  // Without a module there is nothing to go back to.
  $("#dismiss").hidden = !preview;
  enter("error", "Stopped.");
  $("#dismiss").focus();
}

function dismiss() {
  const field = $("#iterations");
  const next = field.ariaInvalid ? field : $("#render");
  field.ariaInvalid = null;
  setIterations(view.iterations);
  explore();
  next.focus();
}

// ---- Exploring -------------------------------------------------------------

/** Changes the view and draws it at once, coarsely. */
function explore(changes = {}) {
  Object.assign(view, changes);
  const start = performance.now();
  engine.draw(preview, view, { samples: 1 });
  performance.measure("preview", { start });
  const coarse = new OffscreenCanvas(preview.width, preview.height);
  coarse.getContext("2d").putImageData(engine.image(preview), 0, 0);
  context.drawImage(coarse, 0, 0, width, height);
  enter("ready", "A quick preview. Render sharpens it.");
}

function visit(place) {
  explore({ place, palette: place.palette, x: place.x, y: place.y, zoom: 1 });
}

function recolour() {
  explore({ palette: engine.wasm.next_palette(view.palette) });
}

function turn(places) {
  visit(PLACES.at((PLACES.indexOf(view.place) + places) % PLACES.length));
}

/** Moves by fractions of the picture's width, then zooms. */
function move(right, down, factor = 1) {
  const span = view.place.span / view.zoom;
  const zoom = Math.min(Math.max(view.zoom * factor, ZOOM.least), ZOOM.most);
  explore({ x: view.x + right * span, y: view.y - down * span, zoom });
}

function setIterations(iterations) {
  view.iterations = iterations;
  $("#iterations").value = iterations;
}

function readIterations({ target: field }) {
  if (!canExplore()) return;
  const { least, usual, most } = ITERATIONS;
  const iterations = Number(field.value);
  if (Number.isInteger(iterations) && iterations >= least && iterations <= most) {
    setIterations(iterations);
    explore();
  } else {
    field.ariaInvalid = "true";
    fail("Check the iterations", `Use a whole number from ${least} to ${most}, such as ${usual}.`);
  }
}

function reset() {
  // Planted for the debugger's tutorial: this should go through setIterations().
  view.iterations = ITERATIONS.usual;
  visit(PLACES[0]);
}

// ---- Rendering -------------------------------------------------------------

function render() {
  const picture = engine.allocate(width, height);
  worker ??= new Worker("worker.js", { type: "module", name: "renderer" });

  worker.onmessage = ({ data: { top, rows, pixels } }) => {
    engine.pixels(picture).set(pixels, top * width * 4);
    context.putImageData(new ImageData(pixels, width), 0, top);
    $("#progress").value = (top + rows) / height;
    if (top + rows < height) return;
    keep(picture);
    enter("rendered", "Rendered, and kept in the gallery.");
  };
  worker.onerror = ({ message = "worker.js did not load" }) => {
    worker.onmessage = null;
    worker.terminate();
    worker = undefined;
    engine.release(picture);
    fail("The render stopped", `${message}. Dismiss this and try again.`);
  };

  worker.postMessage({ module, view, width, height });
  $("#progress").value = 0;
  enter("rendering", "Rendering in a worker…");
}

/** Adds the picture on the canvas to the gallery. Its pixels stay in the module's memory. */
function keep(picture) {
  const kept = { ...view };
  const button = $("#shot").content.firstElementChild.cloneNode(true);
  const thumbnail = button.firstElementChild.getContext("2d");
  thumbnail.imageSmoothingQuality = "high";
  thumbnail.drawImage(canvas, 0, 0, thumbnail.canvas.width, thumbnail.canvas.height);
  button.title = button.ariaLabel = `Return to ${kept.place.name} at ${kept.zoom}×`;
  button.onclick = () => {
    Object.assign(view, kept);
    setIterations(kept.iterations);
    context.putImageData(engine.image(picture), 0, 0);
    enter("ready", "A picture from the gallery.");
  };

  $("#gallery").prepend(button);
  gallery.push({ picture, button });
  if (gallery.length > GALLERY_SIZE) {
    const oldest = gallery.shift();
    oldest.button.remove();
    engine.release(oldest.picture);
  }
}

// ---- Wiring ----------------------------------------------------------------

const KEYS = {
  ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1],
  "+": [0, 0, 2], "=": [0, 0, 2], "-": [0, 0, 0.5],
};

$("#render").onclick = render;
$("#zoom-in").onclick = () => move(0, 0, 2);
$("#zoom-out").onclick = () => move(0, 0, 0.5);
$("#next").onclick = () => turn(1);
$("#reset").onclick = reset;
$("#dismiss").onclick = dismiss;
$("#iterations").onchange = readIterations;
$("#iterations").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  // An error moves the focus to Dismiss, which the rest of this keystroke would press.
  event.preventDefault();
  readIterations(event);
};

canvas.onclick = ({ offsetX, offsetY }) => {
  if (!canExplore()) return;
  // The canvas covers its box, so one of its sides may be cropped.
  const { clientWidth, clientHeight } = canvas;
  const shown = Math.max(clientWidth, (clientHeight * width) / height);
  move((offsetX - clientWidth / 2) / shown, (offsetY - clientHeight / 2) / shown, 2);
};

let touchedAt;
canvas.addEventListener("touchstart", ({ touches }) => (touchedAt = touches[0].clientX), { passive: true });
canvas.addEventListener("touchend", ({ changedTouches }) => {
  const right = changedTouches[0].clientX - touchedAt;
  if (canExplore() && Math.abs(right) > 60) turn(-Math.sign(right));
});

document.addEventListener("keydown", (event) => {
  const meantElsewhere =
    event.ctrlKey || event.metaKey || event.altKey || event.target === $("#iterations");
  if (meantElsewhere || !canExplore()) return;
  if (event.key === "c") recolour();
  if (!KEYS[event.key]) return;
  event.preventDefault();
  move(...KEYS[event.key]);
});

async function start() {
  const loaded = await WebAssembly.instantiateStreaming(fetch("fractal.wasm"));
  module = loaded.module;
  engine = new Engine(loaded.instance);
  preview = engine.allocate(width / 2, height / 2);
  setIterations(ITERATIONS.usual);
  visit(PLACES[0]);
}

start().catch((error) => {
  engine = preview = undefined;
  console.error(error);
  fail("fractal.wasm did not load", `Rebuild it with make, then reload. (${error.message})`);
});
