import Vips from "./vips-es6.js";

const vips = await Vips();
const out = document.getElementById("out");
const picker = document.getElementById("picture");
picker.onchange = async () => {
  const small = vips.Image.thumbnailBuffer(await picker.files[0].arrayBuffer(), 100);
  const bytes = small.writeToBuffer(".webp");
  out.textContent = `${small.width} by ${small.height}, ${String.fromCharCode(...bytes.subarray(8, 12))}`;
  small.delete();
};
picker.disabled = false;
out.textContent = "ready";
