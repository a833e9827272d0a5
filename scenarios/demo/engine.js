// The JavaScript face of fractal.wasm. The page and the worker each have their own.

export class Engine {
  constructor(instance) {
    this.wasm = instance.exports;
  }

  /** Reserves an RGBA picture in the module's memory, which grows to fit it. */
  allocate(width, height) {
    const pointer = this.wasm.allocate(width * height * 4) >>> 0;
    if (!pointer) throw new Error("WebAssembly memory is full");
    return { pointer, width, height };
  }

  release(picture) {
    this.wasm.release(picture.pointer);
  }

  /** Growing the memory detaches every view of it, so never keep this one. */
  pixels({ pointer, width, height }) {
    return new Uint8ClampedArray(this.wasm.memory.buffer, pointer, width * height * 4);
  }

  image(picture) {
    return new ImageData(this.pixels(picture), picture.width);
  }

  /** Draws some rows of a picture, averaging `samples` points for each pixel. */
  draw(picture, { place, palette, x, y, zoom, iterations }, { samples, top = 0, rows = picture.height }) {
    const { pointer, width, height } = picture;
    this.wasm.set_view(x, y, place.span / zoom, iterations);
    this.wasm.set_formula(Boolean(place.seed), ...(place.seed ?? [0, 0]));
    this.wasm.set_colours(palette, place.cycles, place.phase);
    this.wasm.draw_rows(pointer + top * width * 4, width, height, top, rows, samples);
  }
}
