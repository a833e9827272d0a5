// Adds probes to a module, and wraps its allocator. All that it adds comes after what is there, so no index moves.
//
// A probe sets one bit of a new global, since not every engine has a second memory. The module calls JavaScript through a
// new table, once a new global says that the table is filled: its start function runs before that can be done.
// It gives the new `bytes`; the offset in the old module of each of the `probes`; and `shifts`, which has for each
// stretch of the new code its offset there and then in the old module, or 0 if it is new.
(Reader, outlineOf) => (bytes, options) => {
  "use strict";
  const { covers, followsAllocator, mark } = options;
  const [CUSTOM, TYPES, FUNCTIONS, TABLES, GLOBALS, EXPORTS, CODE] = [0, 1, 3, 4, 6, 7, 10];
  const ORDER = [1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11];
  const [I32, FUNCTION_TYPE, FUNCREF, EMPTY] = [0x7f, 0x60, 0x70, 0x40];
  const [IF, ELSE, END, CALL, CALL_INDIRECT, LOCAL_GET, LOCAL_SET, GLOBAL_GET, GLOBAL_SET] = [4, 5, 11, 16, 17, 32, 33, 35, 36];
  const [LOAD, CONST, EQZ, POPCNT, ADD, SUB, MUL, AND, OR] = [0x28, 0x41, 0x45, 0x69, 0x6a, 0x6b, 0x6c, 0x71, 0x72];
  // What follows one of these may not run, though it did; or may be reached from elsewhere.
  const ENDS_A_BLOCK = new Set([3, IF, ELSE, 7, END, 13, CALL, CALL_INDIRECT, 20, 24, 25, 0xd5, 0xd6, 0xfb0018, 0xfb0019]);
  for (const division of [0x6d, 0x6e, 0x6f, 0x70, 0x7f, 0x80, 0x81, 0x82]) ENDS_A_BLOCK.add(division);
  const CLOSES = new Set([END, ELSE, 7, 24, 25]);
  const WAITS = new Set([0xfe0001, 0xfe0002]);
  const [BEFORE_WAITING, ALLOCATED] = [0, 1];

  const number = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...number(Math.floor(value / 128))]);
  const signed = (value) => (value >= -64 && value < 64 ? [value & 127] : [(value & 127) | 128, ...signed(value >> 7)]);
  const padded = (value) => [0, 7, 14, 21, 28].map((shift) => ((value >>> shift) & 127) | (shift < 28 ? 128 : 0));
  const named = (name) => [name.length, ...new TextEncoder().encode(name)];
  const local = (index) => [LOCAL_GET, index];
  const ZERO = [CONST, 0];

  // For each family: its names, how many parameters it has, and code for the block that it frees and the size it gives.
  const C = "^(?:dl|emscripten_builtin_|emmalloc_|__libc_)?";
  const RUST = "(?:^|_|::)_(?:_rust|_rdl|_rg)_";
  const ALLOCATORS = [
    { name: `${C}malloc$`, takes: 1, size: local(0), mayNeverFree: true },
    { name: `${C}calloc$`, takes: 2, size: [...local(0), ...local(1), MUL] },
    { name: `${C}realloc$`, takes: 2, freed: local(0), size: local(1) },
    { name: `${C}(?:memalign|aligned_alloc)$`, takes: 2, size: local(1) },
    { name: `${C}posix_memalign$`, takes: 3, size: local(2), block: [...local(0), LOAD, 0, 0] },
    { name: `${C}free$`, takes: 1, freed: local(0) },
    { name: `${RUST}alloc(?:_zeroed)?$`, takes: 2, size: local(0) },
    { name: `${RUST}realloc$`, takes: 4, freed: local(0), size: local(3) },
    { name: `${RUST}dealloc$`, takes: 3, freed: local(0) },
  ].map((family) => ({ ...family, name: new RegExp(family.name) }));

  const outline = outlineOf(bytes);
  const wrapped = followsAllocator && !outline.isShared ? findAllocator() : new Map();
  const [voidType, hookType, countType] = [0, 1, 2].map((place) => outline.types.length + place);
  const [isReady, depth, firstWord] = [0, 1, 2].map((place) => outline.globals + place);
  const callHook = (slot, type) => [CONST, slot, CALL_INDIRECT, ...number(type), ...number(outline.tables)];
  const beforeWaiting = [GLOBAL_GET, ...number(isReady), IF, EMPTY, ...callHook(BEFORE_WAITING, voidType), END];
  const bitCodes = Array.from({ length: 32 }, (_, bit) => [CONST, ...signed(1 << bit), OR, GLOBAL_SET]);
  const probes = [];
  let code = new Uint8Array(bytes.length + 1024);
  let length = 0;
  const shifts = [];

  function findAllocator() {
    const found = new Map();
    for (const [index, name] of outline.names.filter(([, any]) => /alloc|free|memalign/.test(any))) {
      const family = ALLOCATORS.find((candidate) => candidate.name.test(name));
      const { parameters, results } = outline.types[outline.functions[index]] ?? {};
      const fits = family && parameters?.length === family.takes && results.length === (family.size ? 1 : 0);
      if (fits && index >= outline.importedFunctions && [...parameters, ...results].every((type) => type === I32)) found.set(index, family);
    }
    const families = [...found.values()];
    const isWhole = families.some((family) => family.size) && families.some((family) => !family.size || family.mayNeverFree);
    return isWhole ? found : new Map();
  }

  function reserve(more) {
    if (length + more <= code.length) return;
    const larger = new Uint8Array(2 * (length + more));
    larger.set(code);
    code = larger;
  }

  function add(values) {
    reserve(values.length);
    for (let place = 0; place < values.length; place++) code[length++] = values[place];
  }

  function copy(start, end) {
    reserve(end - start);
    shifts.push(length, start);
    for (let at = start; at < end; at++) code[length++] = bytes[at];
  }

  function addProbe(offset) {
    const word = number(firstWord + (probes.length >> 5));
    add([GLOBAL_GET]);
    add(word);
    add(bitCodes[probes.length & 31]);
    add(word);
    probes.push(offset);
  }

  function sized(write) {
    const start = length;
    add(padded(0));
    write();
    code.set(padded(length - start - 5), start);
  }

  function addBody({ start, end }) {
    const reader = new Reader(bytes, start);
    reader.vector(() => [reader.number(), reader.type()]);
    let [copied, startsBlock] = [start, true];
    while (covers && reader.at < end) {
      const offset = reader.at;
      const opcode = reader.instruction();
      const hasProbe = startsBlock && (copied === start || !CLOSES.has(opcode));
      if (hasProbe || WAITS.has(opcode)) {
        copy(copied, offset);
        copied = offset;
        if (hasProbe) addProbe(offset);
        if (WAITS.has(opcode)) add(beforeWaiting);
      }
      startsBlock = ENDS_A_BLOCK.has(opcode);
    }
    copy(copied, end);
  }

  function addNew(body) {
    shifts.push(length, 0);
    sized(() => add([...body, END]));
  }

  /** Only the outermost call is told: realloc calls malloc. */
  function wrapperOf(family, moved) {
    const result = family.takes;
    const deepen = (operation) => [GLOBAL_GET, ...number(depth), CONST, 1, operation, GLOBAL_SET, ...number(depth)];
    const block = family.size ? (family.block ?? local(result)) : ZERO;
    return [
      ...[1, 1, I32, ...deepen(ADD)],
      ...Array.from({ length: family.takes }, (_, index) => local(index)).flat(),
      ...[CALL, ...number(moved), ...(family.size ? [LOCAL_SET, result] : []), ...deepen(SUB)],
      ...[GLOBAL_GET, ...number(depth), EQZ, GLOBAL_GET, ...number(isReady), AND, IF, EMPTY],
      ...[...(family.freed ?? ZERO), ...block, ...(family.size ?? ZERO), ...callHook(ALLOCATED, hookType), END],
      ...(family.size ? local(result) : []),
    ];
  }

  /** The allocator's own bodies move to the end, and wrappers take their places, so that every call reaches those. */
  function rewriteCode(section) {
    const reader = new Reader(bytes, section.start);
    const bodies = reader.vector(() => {
      const size = reader.number();
      return { start: reader.at, end: (reader.at += size) };
    });
    const moved = [...wrapped.keys()];
    add(number(bodies.length + moved.length + 1));
    bodies.forEach((body, place) => {
      const index = outline.importedFunctions + place;
      if (wrapped.has(index)) addNew(wrapperOf(wrapped.get(index), outline.functions.length + moved.indexOf(index)));
      else sized(() => addBody(body));
    });
    for (const index of moved) sized(() => addBody(bodies[index - outline.importedFunctions]));
    const words = Array.from({ length: Math.ceil(probes.length / 32) }, (_, place) => firstWord + place);
    addNew([0, ...ZERO, ...words.flatMap((word) => [GLOBAL_GET, ...number(word), POPCNT, ADD])]);
    return words;
  }

  function additions(words) {
    const entry = (name, kind, index) => [...named(`probar:${name}`), kind, ...number(index)];
    return {
      [TYPES]: [[FUNCTION_TYPE, 0, 0], [FUNCTION_TYPE, 3, I32, I32, I32, 0], [FUNCTION_TYPE, 0, 1, I32]],
      [FUNCTIONS]: [...[...wrapped.keys()].map((index) => outline.functions[index]), countType].map(number),
      [TABLES]: [[FUNCREF, 1, 2, 2]],
      [GLOBALS]: [isReady, depth, ...words].map(() => [I32, 1, ...ZERO, END]),
      [EXPORTS]: [
        entry("hooks", 1, outline.tables),
        entry("ready", 3, isReady),
        entry("count", 0, outline.functions.length + wrapped.size),
        ...words.map((word, place) => entry(place, 3, word)),
      ],
    };
  }

  const codeSection = outline.sections.find(({ id }) => id === CODE);
  const added = additions(rewriteCode(codeSection));
  const sections = [...outline.sections];
  for (const id of Object.keys(added).map(Number).filter((wanted) => !sections.some((section) => section.id === wanted))) {
    sections.splice(sections.findIndex((section) => ORDER.indexOf(section.id) > ORDER.indexOf(id)), 0, { id });
  }

  const parts = [bytes.subarray(0, 8)];
  const lengthOf = (pieces) => pieces.reduce((sum, piece) => sum + piece.length, 0);
  const addSection = (id, ...pieces) => parts.push([id, ...number(lengthOf(pieces))], ...pieces);
  let codeStart = 0;
  for (const { id, start, end } of sections) {
    if (id === CODE) {
      addSection(id, code.subarray(0, length));
      codeStart = lengthOf(parts) - length;
    } else if (added[id]) {
      const reader = new Reader(bytes, start);
      const count = start ? reader.number() : 0;
      addSection(id, number(count + added[id].length), start ? bytes.subarray(reader.at, end) : [], added[id].flat());
    } else {
      addSection(id, bytes.subarray(start, end));
    }
  }
  const facts = { mark, words: Math.ceil(probes.length / 32), has_allocator: wrapped.size > 0, is_shared: outline.isShared };
  addSection(CUSTOM, named("probar"), new TextEncoder().encode(JSON.stringify(facts)));

  const rewritten = new Uint8Array(lengthOf(parts));
  parts.reduce((at, part) => (rewritten.set(part, at), at + part.length), 0);
  return { bytes: rewritten, probes, shifts: shifts.map((value, place) => (place % 2 ? value : value + codeStart)) };
}
