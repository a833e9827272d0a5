// Renders at full quality in its own instance of the module, so the page stays responsive.
import { Engine } from "./engine.js";

const BAND_ROWS = 20;
const SAMPLES = 2;

let engine;

// Synchronous on purpose: what is thrown here reaches the page as an "error" event,
// and a rejected promise would not.
self.onmessage = ({ data: { module, view, width, height } }) => {
  engine ??= new Engine(new WebAssembly.Instance(module));
  const picture = engine.allocate(width, height);
  for (let top = 0; top < height; top += BAND_ROWS) {
    const rows = Math.min(BAND_ROWS, height - top);
    engine.draw(picture, view, { samples: SAMPLES, top, rows });
    const pixels = engine.pixels(picture).slice(top * width * 4, (top + rows) * width * 4);
    self.postMessage({ top, rows, pixels }, [pixels.buffer]);
  }
  engine.release(picture);
};
