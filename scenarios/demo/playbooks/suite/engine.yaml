name: Engine
description: The module on its own. Its pictures are the same to the byte, and its allocator keeps count.

functions:
  checksum: |
    (index) => {
      const place = places[index], picture = engine.allocate(48, 32);
      const view = {...place, place, zoom: 1, iterations: 300};
      for (const top of [0, 16]) engine.draw(picture, view, {samples: 2, top, rows: 16});
      const sum = engine.pixels(picture).reduce((sum, byte) => (Math.imul(sum, 31) + byte) >>> 0, 0);
      engine.release(picture);
      return sum;
    }
  first_pixel: |
    (width, rows, samples) => {
      const picture = engine.allocate(8, 8), pixels = engine.pixels(picture).fill(7);
      wasm.draw_rows(picture.pointer, width, 8, 0, rows, samples);
      engine.release(picture);
      return pixels.slice(0, 4).join();
    }

playbook:
  setup:
    - type: script
      code: |
        const [{Engine}, {PLACES}] = await Promise.all([import("/engine.js"), import("/places.js")]);
        const {instance} = await WebAssembly.instantiateStreaming(fetch("fractal.wasm"));
        Object.assign(window, {engine: new Engine(instance), wasm: instance.exports, places: PLACES});
  steps:
    - name: Allocate and release
      actions:
        - {type: script, code: "window.blocks = [0, 1, 8, 9].map(wasm.allocate)"}
        - {type: assert, condition: "blocks.map((block) => block - blocks[0]).join() === '0,8,24,40'"}
        - {type: assert, condition: "wasm.heap_used() === 32"}
        - {type: script, code: "[0, ...blocks].forEach((block) => wasm.release(block))"}
        - {type: assert, condition: "wasm.heap_used() === 0"}
        - {type: script, code: "window.again = [8, 8, 16, 8].map(wasm.allocate)"}
        - {type: assert, condition: "again.map((block) => block - blocks[0]).join() === '24,8,40,64'"}
    - name: Grow only as needed
      actions:
        - {type: script, code: "window.end = wasm.allocate(200000) + 200000"}
        - {type: assert, condition: "wasm.memory.buffer.byteLength === Math.ceil(end / 65536) * 65536"}
        - {type: assert, condition: "wasm.allocate(2 ** 28 + 1) === 0"}
    - name: Draw each place
      actions:
        - {type: assert, condition: "checksum(0) === 3896957663"}
        - {type: assert, condition: "checksum(1) === 2096789882"}
        - {type: assert, condition: "checksum(2) === 1205109202"}
        - {type: assert, condition: "checksum(3) === 1795771217"}
        - {type: assert, condition: "checksum(4) === 3000316199"}
    - name: Draw nothing
      actions:
        - {type: assert, condition: "first_pixel(0, 1, 1) === '7,7,7,7'"}
        - {type: assert, condition: "first_pixel(1, 0, 1) === '7,7,7,7'"}
        - {type: assert, condition: "first_pixel(1, 1, 0) === '0,0,0,255'"}
    - name: Go on to the next palette
      actions:
        - {type: assert, condition: "[0, 1, 2].map(wasm.next_palette).join() === '1,2,3'"}
