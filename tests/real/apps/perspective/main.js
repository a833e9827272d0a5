import perspective from "./client/dist/cdn/perspective.js";
import "./viewer/dist/cdn/perspective-viewer.js";
import "./viewer-datagrid/dist/cdn/perspective-viewer-datagrid.js";

const usual = Array.from({ length: 200 }, (_, day) => ({ Station: day % 2 ? "Coast" : "Hills", Rain: day }));
const source = new URLSearchParams(location.search).get("rows");
const rows = source ? await (await fetch(source)).json() : usual;
const engine = await perspective.worker();
const table = await engine.table(rows, { name: "rainfall" });
const viewer = document.querySelector("perspective-viewer");
await viewer.load(engine);
await viewer.restore({ table: "rainfall", settings: true });
document.getElementById("out").textContent = `${await table.size()} days`;
