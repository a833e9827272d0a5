// Gives V8's verdict on scripts and WebAssembly. It compiles them and never runs them.
// A request is a letter, a length of four bytes and the content. An answer is a line of JSON.
"use strict";
const fs = require("node:fs");
const vm = require("node:vm");

const Reader = vm.runInThisContext(fs.readFileSync(`${__dirname}/../page/wasm-decoder.js`, "utf8"))(require("../wasm/opcodes.json"));

function refusal(compile) {
  try {
    compile();
    return null;
  } catch (error) {
    return { name: error.name, message: error.message, stack: error.stack };
  }
}

function script(bytes) {
  const text = bytes.toString();
  return {
    script: refusal(() => new vm.Script(text, { filename: "[stdin]" })),
    module: refusal(() => new vm.SourceTextModule(text)),
  };
}

function wasm(bytes) {
  if (WebAssembly.validate(bytes)) return { features: features(bytes) };
  return refusal(() => new WebAssembly.Module(bytes));
}

// Walks a valid module's types, memories and instructions. V8 does not say which proposals a module uses.
function features(bytes) {
  const used = new Set();
  let at = 8;
  let memories = 0;
  function number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (!(bytes[at++] >= 128)) return value;
    }
  }
  const skip = (length) => (at += length);
  const times = (count, read) => { while (count-- > 0 && at < bytes.length) read(); };
  const numbers = (count) => times(count, number);
  const use = (name, count = 0) => (used.add(name), numbers(count));
  function type() {
    if (bytes[at] === 0x63 || bytes[at] === 0x64) (at++, used.add("typed references"));
    else if (bytes[at] === 0x6f) used.add("reference types");
    number();
  }
  function limits(isMemory) {
    const flags = bytes[at++];
    numbers(1 + (flags & 1));
    if (flags & 2) used.add("shared memory");
    if (flags & 4) used.add("memory64");
    if (isMemory && memories++) used.add("multiple memories");
  }
  function imported() {
    times(2, () => skip(number()));
    const kind = bytes[at++];
    if (kind === 1 || kind === 3) type();
    if (kind === 1 || kind === 2) limits(kind === 2);
    else numbers(kind === 4 ? 2 : 1);
  }
  function body() {
    const size = number();
    const end = at + size;
    times(number(), () => (number(), type()));
    const reader = new Reader(bytes, at, (name) => used.add(name));
    while (reader.at < end) reader.instruction();
    at = end;
  }
  function definedType() {
    if (bytes[at++] !== 0x60) return use("GC"), (at = Infinity);
    times(number(), type);
    const results = number();
    if (results > 1) used.add("multiple values");
    times(results, type);
  }
  const readers = { 1: definedType, 2: imported, 5: () => limits(true), 10: body };
  while (at < bytes.length) {
    const reader = readers[bytes[at++]];
    const size = number();
    const end = at + size;
    if (reader) times(number(), reader);
    at = end;
  }
  return [...used].sort((a, b) => a.localeCompare(b, "en"));
}

function read(length) {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0, got; filled < length; filled += got) {
    if (!(got = fs.readSync(0, bytes, filled, length - filled))) process.exit();
  }
  return bytes;
}

for (;;) {
  const head = read(5);
  const answer = (head[0] === "w".charCodeAt() ? wasm : script)(read(head.readUInt32BE(1)));
  fs.writeFileSync(1, `${JSON.stringify(answer)}\n`);
}
