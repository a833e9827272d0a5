import { PGlite } from "./pglite/index.js";
import "./Repl.js";

const database = await PGlite.create("idb://orchard");
await database.exec("create table if not exists trees (id serial)");
document.querySelector("pglite-repl").pg = database;

async function showCount() {
  const { rows } = await database.query("select count(*) as trees from trees");
  document.getElementById("out").textContent = `${rows[0].trees} trees`;
}

const plant = document.getElementById("plant");
plant.onclick = () => database.exec("insert into trees default values").then(showCount);
await showCount();
plant.disabled = false;
