import sqlite3InitModule from "./sqlite3.mjs";

const { oo1 } = await sqlite3InitModule();
const database = new oo1.OpfsDb("/notes.sqlite3");
postMessage(database.selectValue("select length(randomblob(?))", [30_000_000]));
