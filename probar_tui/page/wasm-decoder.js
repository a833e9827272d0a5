// Steps over one instruction of a module. Lint and the rewriter both use it.
// `rows` is wasm/opcodes.json; `opcode_table` in wasm/instructions.py explains it.
(rows) => {
  "use strict";
  const FIRST_PREFIX = 0xfb;
  const tables = new Map();
  for (const row of rows) {
    const prefix = parseInt(row.prefix || "0", 16);
    if (!tables.has(prefix)) tables.set(prefix, []);
    for (const span of row.opcodes.split(" ")) {
      const [first, last = first] = span.split("-").map((digits) => parseInt(digits, 16));
      for (let opcode = first; opcode <= last; opcode++) tables.get(prefix)[opcode] = row;
    }
  }
  const plain = tables.get(0);

  return class Reader {
    /** `onFeature` is told the proposal of each instruction and type that comes from one. */
    constructor(bytes, at, onFeature) {
      Object.assign(this, { bytes, at, onFeature });
    }

    number() {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        if (this.at >= this.bytes.length) throw new RangeError("it is cut short");
        const byte = this.bytes[this.at++];
        value += (byte & 127) * scale;
        if (byte < 128) return value;
      }
    }

    /** Gives its first byte. */
    type() {
      const first = this.bytes[this.at];
      if (first === 0x63 || first === 0x64) {
        this.at++;
        this.onFeature?.("typed references");
      } else if (first === 0x6f) {
        this.onFeature?.("reference types");
      }
      this.number();
      return first;
    }

    vector(read) {
      const items = [];
      for (let left = this.number(); left > 0; left--) items.push(read());
      return items;
    }

    /** Gives its opcode. A prefix is in the bits above the lowest sixteen. */
    instruction() {
      const first = this.bytes[this.at++];
      const opcode = first < FIRST_PREFIX ? first : this.number();
      const row = first < FIRST_PREFIX ? plain[opcode] : tables.get(first)?.[opcode];
      if (!row) throw new RangeError(`it has an instruction that probar does not know, near ${this.at}`);
      if (row.feature) this.onFeature?.(row.feature);
      for (let place = 0; place < row.immediates.length; place++) this.immediate(row.immediates[place]);
      return first < FIRST_PREFIX ? opcode : (first << 16) | opcode;
    }

    immediate(kind) {
      if (kind === "n") this.number();
      else if (kind === "b") this.at++;
      else if (kind === "t") this.type();
      else if (kind === "m") this.skip(this.number() & 0x40 ? 2 : 1); // That bit says that a memory's index follows.
      else if (kind === "N") this.skip(this.number());
      else if (kind === "T") this.vector(() => this.type());
      else this.vector(() => this.skip(this.number() < 2 ? 2 : 1));
    }

    skip(numbers) {
      for (let left = numbers; left > 0; left--) this.number();
    }
  };
}
