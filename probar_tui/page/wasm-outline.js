// What the rewriter must know of a module besides its code: its sections, types, names and how much it has of each kind.
(Reader) => (bytes) => {
  "use strict";
  const [CUSTOM, TYPES, IMPORTS, FUNCTIONS, TABLES, MEMORIES, GLOBALS, EXPORTS] = [0, 1, 2, 3, 4, 5, 6, 7];
  const reader = new Reader(bytes, 8);
  const decoder = new TextDecoder();
  const outline = { sections: [], types: [], functions: [], names: [], importedFunctions: 0, tables: 0, globals: 0, isShared: false };

  function text() {
    const length = reader.number();
    return decoder.decode(bytes.subarray(reader.at, (reader.at += length)));
  }

  function limits(isMemory) {
    const flags = reader.number();
    reader.skip(1 + (flags & 1) + (flags & 8 ? 1 : 0));
    outline.isShared ||= isMemory && Boolean(flags & 2);
  }

  function definedType() {
    const form = bytes[reader.at++];
    const field = () => [reader.type(), reader.number()];
    if (form === 0x4e) return void reader.vector(definedType); // A recursive group.
    if (form === 0x50 || form === 0x4f) {
      reader.skip(reader.number()); // Its supertypes.
      return definedType();
    }
    const signature = {};
    if (form === 0x60) for (const part of ["parameters", "results"]) signature[part] = reader.vector(() => reader.type());
    else if (form === 0x5f) reader.vector(field);
    else if (form === 0x5e) field();
    else throw new RangeError("it has a type that probar does not know");
    outline.types.push(signature);
  }

  function imported() {
    text();
    text();
    const kind = bytes[reader.at++];
    if (kind === 0) outline.importedFunctions = outline.functions.push(reader.number());
    if (kind === 1 || kind === 3) reader.type();
    if (kind === 1 || kind === 2) limits(kind === 2);
    if (kind === 1) outline.tables++;
    if (kind === 3) outline.globals++;
    if (kind > 2) reader.skip(kind - 2);
  }

  function exported() {
    const [name, kind, index] = [text(), bytes[reader.at++], reader.number()];
    if (kind === 0) outline.names.push([index, name]);
  }

  function custom(end) {
    if (text() !== "name") return;
    while (reader.at < end) {
      const [kind, size] = [reader.number(), reader.number()];
      if (kind === 1) return void reader.vector(() => outline.names.push([reader.number(), text()]));
      reader.at += size;
    }
  }

  const READERS = {
    [CUSTOM]: custom,
    [TYPES]: () => reader.vector(definedType),
    [IMPORTS]: () => reader.vector(imported),
    [FUNCTIONS]: () => reader.vector(() => outline.functions.push(reader.number())),
    [TABLES]: () => (outline.tables += reader.number()),
    [MEMORIES]: () => reader.vector(() => limits(true)),
    [GLOBALS]: () => (outline.globals += reader.number()),
    [EXPORTS]: () => reader.vector(exported),
  };
  while (reader.at < bytes.length) {
    const [id, size] = [bytes[reader.at++], reader.number()];
    const section = { id, start: reader.at, end: reader.at + size };
    outline.sections.push(section);
    READERS[id]?.(section.end);
    reader.at = section.end;
  }
  return outline;
}
