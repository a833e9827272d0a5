// Packs all of an origin's IndexedDB into one compressed Blob, and unpacks it. The Blob is carried in small pieces.
// It is the length of a JSON text, that text, and then the bytes of every buffer and Blob that the text points to.
(() => {
  "use strict";
  const PIECE_BYTES = 3 * 2 ** 17;
  const VIEWS = /^((Big)?(Int|Uint|Float)\d+(Clamped)?Array|DataView)$/;
  const pieces = [];
  let packed = null;

  const outcome = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = request.oncomplete = () => resolve(request.result);
      request.onerror = request.onabort = () => reject(request.error);
    });
  const through = (blob, transform) => new Response(blob.stream().pipeThrough(transform));

  /** JSON's own scalars stay as they are. Any other value becomes [its kind, ...its parts]. */
  function encode(value, keep) {
    const inner = (part) => encode(part, keep);
    if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (["Undefined", "Number", "BigInt"].includes(kind)) return [kind, String(value)];
    if (kind === "Date") return [kind, inner(value.getTime())];
    if (kind === "RegExp") return [kind, value.source, value.flags];
    if (["Array", "Set", "Map"].includes(kind)) return [kind, Array.from(value, inner)];
    if (kind === "Object") return [kind, Object.entries(value).map(([key, part]) => [key, inner(part)])];
    if (kind === "ArrayBuffer" || VIEWS.test(kind)) return [kind, keep(value, value.byteLength)];
    if (value instanceof Blob) return [kind, keep(value, value.size), value.type, value.name, value.lastModified];
    throw new Error(`IndexedDB holds a ${kind}, which cannot be copied out of the browser.`);
  }

  function decode(value, bytesAt) {
    if (!Array.isArray(value)) return value;
    const inner = (part) => decode(part, bytesAt);
    const [kind, first, ...rest] = value;
    const makers = {
      Undefined: () => undefined,
      Number: () => Number(first),
      BigInt: () => BigInt(first),
      Date: () => new Date(inner(first)),
      RegExp: () => new RegExp(first, rest[0]),
      Array: () => first.map(inner),
      Set: () => new Set(first.map(inner)),
      Map: () => new Map(first.map(inner)),
      Object: () => Object.fromEntries(first.map(([key, part]) => [key, inner(part)])),
      ArrayBuffer: () => bytesAt(first),
      Blob: () => new Blob([bytesAt(first)], { type: rest[0] }),
      File: () => new File([bytesAt(first)], rest[1], { type: rest[0], lastModified: rest[2] }),
    };
    return VIEWS.test(kind) ? new globalThis[kind](bytesAt(first)) : makers[kind]();
  }

  async function readStore(store, keep) {
    const indexes = [...store.indexNames].map((name) => store.index(name));
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(outcome));
    return {
      name: store.name,
      options: { keyPath: store.keyPath, autoIncrement: store.autoIncrement },
      indexes: indexes.map(({ name, keyPath, unique, multiEntry }) => [name, keyPath, { unique, multiEntry }]),
      records: values.map((value, place) => encode([value, store.keyPath === null ? keys[place] : undefined], keep)),
    };
  }

  async function readDatabase({ name }, keep) {
    const database = await outcome(indexedDB.open(name));
    const names = [...database.objectStoreNames];
    const transaction = names.length ? database.transaction(names) : null;
    const stores = await Promise.all(names.map((store) => readStore(transaction.objectStore(store), keep)));
    database.close();
    return { name, version: database.version, stores };
  }

  async function writeDatabase({ name, version, stores }, bytesAt) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name: storeName, options, indexes, records } of stores) {
        const store = opening.result.createObjectStore(storeName, options);
        for (const index of indexes) store.createIndex(...index);
        for (const record of records) store.put(...decode(record, bytesAt));
      }
    };
    (await outcome(opening)).close();
  }

  return {
    /** Gives the number of pieces, which is 0 if there is no database. */
    async pack() {
      const binaries = [];
      let size = 0;
      function keep(binary, length) {
        binaries.push(binary);
        return [size, (size += length)];
      }
      const databases = await Promise.all((await indexedDB.databases()).map((database) => readDatabase(database, keep)));
      const text = new Blob([JSON.stringify(databases)]);
      packed = await through(new Blob([Uint32Array.of(text.size), text, ...binaries]), new CompressionStream("gzip")).blob();
      return databases.length && Math.ceil(packed.size / PIECE_BYTES);
    },
    /** As base64. */
    async piece(place) {
      const reader = new FileReader();
      reader.readAsDataURL(packed.slice(place * PIECE_BYTES, (place + 1) * PIECE_BYTES));
      await new Promise((resolve) => (reader.onloadend = resolve));
      return reader.result.slice(reader.result.indexOf(",") + 1);
    },
    async add(piece) {
      pieces.push(await (await fetch(`data:;base64,${piece}`)).blob());
    },
    async unpack() {
      const whole = await through(new Blob(pieces), new DecompressionStream("gzip")).arrayBuffer();
      const textEnd = 4 + new Uint32Array(whole, 0, 1)[0];
      const bytesAt = ([start, end]) => whole.slice(textEnd + start, textEnd + end);
      const databases = JSON.parse(new TextDecoder().decode(whole.slice(4, textEnd)));
      await Promise.all(databases.map((database) => writeDatabase(database, bytesAt)));
    },
  };
})()
