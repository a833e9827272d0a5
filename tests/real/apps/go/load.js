import "./wasm_exec.js";

export async function load() {
  const go = new window.Go();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("counter.wasm"), go.importObject);
  go.run(instance);
  return window.counter;
}
