import Vips from "./vips-es6.js";

const vips = await Vips();
const out = document.getElementById("out");
const picker = document.getElementById("picture");
picker.onchange = async () => {
  const width = document.getElementById("width").valueAsNumber;
  const small = vips.Image.thumbnailBuffer(await picker.files[0].arrayBuffer(), width);
  const bytes = small.writeToBuffer(".webp");
  out.textContent = `${small.width} by ${small.height}, ${String.fromCharCode(...bytes.subarray(8, 12))}`;
  Object.assign(document.getElementById("save"), { href: URL.createObjectURL(new Blob([bytes])), hidden: false });
  small.delete();
};
picker.disabled = false;
out.textContent = "ready";
