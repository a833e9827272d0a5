import { loadPyodide } from "./pyodide.mjs";

const pyodide = await loadPyodide();
const size = pyodide.runPython("block = bytes(80 * 10**6)\nlen(block)");
document.getElementById("out").textContent = `OK ${size}`;
