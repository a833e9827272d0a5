// The page of every toolchain's app. Each toolchain brings its own load.js, which gives add(amount) and crash().
import { load } from "./load.js";

const counter = await load();
document.getElementById("add").onclick = () => {
  document.getElementById("total").textContent = counter.add(7);
};
document.getElementById("crash").onclick = () => counter.crash();
document.body.dataset.state = "ready";
