export async function load() {
  const script = Object.assign(document.createElement("script"), { src: "counter.js" });
  await new Promise((resolve) => {
    script.onload = resolve;
    document.head.append(script);
  });
  const module = await window.createCounter();
  return { add: module._add, crash: module._crash };
}
