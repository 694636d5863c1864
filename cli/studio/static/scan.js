// The scanned pages, linked to the score.

import { $, element, rectangle, reveal, shape } from "./dom.js";
import { notesOf, tint } from "./score.js";
import { on, select, session } from "./session.js";

let overlays = [];
let bars = [];

function sheet(index) {
  const overlay = shape("svg", {});
  const image = element("img", {
    src: `api/pieces/${session.piece.id}/sheets/${index + 1}`,
    alt: `Page ${index + 1}`,
  });
  image.onload = () =>
    overlay.setAttribute("viewBox", `0 0 ${image.naturalWidth} ${image.naturalHeight}`);
  overlays.push(overlay);
  return element("div", { className: "sheet" }, image, overlay);
}

async function pick(measure, overlay, { clientX, clientY, shiftKey }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(overlay.getScreenCTM().inverse());
  const distance = ({ box }) =>
    box ? Math.hypot((box[0] + box[2]) / 2 - x, (box[1] + box[3]) / 2 - y) : 1e6;
  select(measure, (await notesOf(measure)).sort((a, b) => distance(a) - distance(b))[0], shiftKey);
  $("#score").focus();
}

function paint() {
  bars.forEach((bar, index) => tint(bar, index + 1));
  $("#scan .symbol")?.remove();
  const box = session.note?.box?.map((side, index) => side + (index < 2 ? -5 : 5));
  if (box) bars[session.measure - 1]?.after(rectangle(box, "symbol"));
}

on("opened", () => {
  overlays = [];
  $("#scan").replaceChildren();
});

on("piece", () => {
  const scanned = session.piece.measures.filter(({ page }) => page);
  while (overlays.length < (scanned.at(-1)?.page ?? 0)) $("#scan").append(sheet(overlays.length));
  $("#scan").hidden = !scanned.length || session.mode !== "correct";
  for (const overlay of overlays) overlay.replaceChildren();
  bars = session.piece.measures.map(({ page, box }, index) => {
    if (!page) return null;
    const [left, top, right, bottom] = box;
    const bar = overlays[page - 1].appendChild(
      rectangle([left, top - 24, right, bottom + 24], "bar"),
    );
    bar.onclick = (event) => pick(index + 1, overlays[page - 1], event);
    return bar;
  });
  paint();
});

on("selection", () => {
  paint();
  reveal(bars[session.measure - 1]);
});
