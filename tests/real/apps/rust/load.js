export async function load() {
  const host = {
    log_error(address, length) {
      const text = new TextDecoder().decode(new Uint8Array(instance.exports.memory.buffer, address, length));
      console.error(`${text}\n\nStack:\n\n${new Error().stack}\n\n`);
    },
  };
  const { instance } = await WebAssembly.instantiateStreaming(fetch("counter.wasm"), { host });
  instance.exports.start();
  return instance.exports;
}
