// For `probar init`: what a settled page shows that its HTML alone did not.
async (outliner) => {
  const FEW = 2;
  const source = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const selectorOf = (element) => (element.id ? `#${CSS.escape(element.id)}` : element.localName);
  const isShown = (element) => element?.checkVisibility({ visibilityProperty: true }) && element.offsetWidth > 0 && element.offsetHeight > 0;
  const textOf = (element) => (element.value ?? element.textContent).toString().replace(/\s+/g, " ").trim();
  const pairs = [...source.querySelectorAll("body [id]")].map((before) => [before, document.getElementById(before.id)]);
  const changed = pairs.filter(([before, now]) => isShown(now) && !before.children.length && textOf(before).length < 80 && textOf(now) && textOf(now) !== textOf(before));
  const gone = pairs.filter(([before, now]) => /load|spinner|splash/i.test(before.id) && !before.hidden && !isShown(now));
  const button = __probarQuery.all("role=button[disabled=false]").find(isShown);
  const state = document.body?.dataset.state;
  return {
    state: state !== source.body.dataset.state ? state : null,
    changed: changed.slice(0, FEW).map(([before]) => [selectorOf(before), textOf(before)]),
    gone: gone.slice(0, 1).map(([before]) => selectorOf(before)),
    shown: [__probarQuery.all("canvas").find(isShown), button].filter(Boolean).map(outliner.selectorOf),
    button: button ? outliner.selectorOf(button) : "",
  };
}
