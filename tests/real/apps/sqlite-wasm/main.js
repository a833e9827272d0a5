new Worker("database.js", { type: "module" }).addEventListener("message", ({ data }) => {
  document.getElementById("out").textContent = `OK ${data}`;
});
