// Gives V8's verdict on scripts and WebAssembly. It compiles them and never runs them.
// A request is a letter, a length of four bytes and the content. An answer is a line of JSON.
"use strict";
const fs = require("node:fs");
const vm = require("node:vm");

// How many numbers follow each instruction of the GC proposal, from struct.new to br_on_cast_fail.
const GC_OPERANDS = "11222211222111101222111144";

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
  const address = () => numbers(number() & 64 ? 2 : 1);
  function instruction() {
    const op = bytes[at++];
    if (op >= 0x45 && op <= 0xbf) return;
    if ((op >= 0x20 && op <= 0x24) || op === 0x0c || op === 0x0d || op === 0x10 || (op >= 0x3f && op <= 0x42)) return number();
    if (op >= 0x28 && op <= 0x3e) return address();
    if (op >= 0x02 && op <= 0x04) return type();
    if (op >= 0xc0 && op <= 0xc4) return use("sign extension");
    switch (op) {
      case 0x06: return use("exceptions (legacy)"), type();
      case 0x07: case 0x09: case 0x18: case 0x08: return number();
      case 0x0e: return numbers(number() + 1);
      case 0x11: return numbers(2);
      case 0x12: case 0x15: return use("tail calls", 1);
      case 0x13: return use("tail calls", 2);
      case 0x14: case 0xd5: case 0xd6: return use("typed references", 1);
      case 0x1c: return times(number(), type);
      case 0x1f: return use("exceptions"), type(), times(number(), () => numbers(bytes[at++] < 2 ? 2 : 1));
      case 0x25: case 0x26: case 0xd0: case 0xd2: return use("reference types", 1);
      case 0x43: return skip(4);
      case 0x44: return skip(8);
    }
    if (op < 0xfb) return;
    const sub = number();
    if (op === 0xfb) {
      use("GC", Number(GC_OPERANDS[sub] ?? 0));
    } else if (op === 0xfc) {
      if (sub < 8) use("saturating conversions");
      else use(sub < 15 ? "bulk memory" : "reference types", sub < 15 && sub % 2 === 0 ? 2 : 1);
    } else if (op === 0xfd) {
      use(sub < 0x100 ? "SIMD" : "relaxed SIMD");
      if (sub < 12 || (sub >= 84 && sub <= 93)) address();
      skip(sub === 12 || sub === 13 ? 16 : (sub >= 21 && sub <= 34) || (sub >= 84 && sub <= 91) ? 1 : 0);
    } else {
      use("threads");
      if (sub === 3) number();
      else address();
    }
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
    while (at < end) instruction();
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
