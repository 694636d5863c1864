// The scanned pages, linked to the score.

import { $, $$, element, rectangle, reveal, shape } from "../shared/dom.js";
import { cursorIn } from "./engraving.js";
import { tint } from "./score.js";
import { barAt, inTurn, on, select, session } from "./session.js";
import { notesOf } from "./stretches.js";

const AROUND_A_BAR = 24; // pixels of the page
const ZOOMS = [1, 1.5, 2, 3, 4];
let overlays = [];
let bars = []; // for each measure, a rectangle at each of its places
let [zoom, cursor] = [0, null];

const addressOf = (page) => `api/pieces/${session.piece.id}/sheets/${page}`;
const widened = (box, x, y) =>
  box.map((side, index) => side + (index < 2 ? -1 : 1) * (index % 2 ? y : x));

function sheet(page) {
  const overlay = shape("svg", {});
  const image = element("img", { src: addressOf(page), alt: `Page ${page}` });
  image.onload = () =>
    overlay.setAttribute("viewBox", `0 0 ${image.naturalWidth} ${image.naturalHeight}`);
  overlays.push(overlay);
  return element("div", { className: "sheet" }, image, overlay);
}

/** The pieces of the pages that show one bar. */
export function cuttingsOf(measure) {
  return barAt(measure).places.map(({ page, box }) => {
    const [left, top, right, bottom] = widened(box, 12, 1.6 * AROUND_A_BAR);
    const cutting = shape("svg", { viewBox: `${left} ${top} ${right - left} ${bottom - top}` });
    cutting.style.aspectRatio = (right - left) / (bottom - top);
    cutting.append(shape("image", { href: addressOf(page) }));
    return cutting;
  });
}

function pick(measure, overlay, { clientX, clientY, shiftKey }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(overlay.getScreenCTM().inverse());
  const distance = ({ place }) => {
    const [left, top, right, bottom] = place?.box ?? Array(4).fill(1e6);
    return Math.hypot((left + right) / 2 - x, (top + bottom) / 2 - y);
  };
  inTurn(async () => {
    const [nearest] = (await notesOf(measure)).sort((a, b) => distance(a) - distance(b));
    select(measure, nearest, shiftKey);
  });
}

function paint() {
  bars.forEach((own, index) => own.forEach((bar) => tint(bar, index + 1)));
  $("#scan .symbol")?.remove();
  const place = session.note?.place;
  if (place) overlays[place.page - 1].append(rectangle(widened(place.box, 5, 5), "symbol"));
}

export const revealInScan = () => reveal(bars[session.measure - 1]?.[0]);

function zoomBy(steps) {
  zoom = Math.min(Math.max(zoom + steps, 0), ZOOMS.length - 1);
  $("#sheets").style.width = `${100 * ZOOMS[zoom]}%`;
  revealInScan();
}

for (const button of $$("[data-zoom]")) button.onclick = () => zoomBy(Number(button.dataset.zoom));

on("opened", () => {
  const pages = Array.from({ length: session.piece.pages }, (_, index) => index + 1);
  [overlays, bars] = [[], []];
  $("#sheets").replaceChildren(...pages.map(sheet));
  $("#panes").classList.toggle("scanned", pages.length > 0);
});

on("piece", () => {
  for (const overlay of overlays) overlay.replaceChildren();
  bars = session.piece.measures.map(({ places }, index) =>
    places.map(({ page, box }) => {
      const bar = overlays[page - 1].appendChild(rectangle(widened(box, 0, AROUND_A_BAR), "bar"));
      bar.onclick = (event) => pick(index + 1, overlays[page - 1], event);
      return bar;
    })
  );
  paint();
});

on("selection", paint);
on("chosen", revealInScan);
on("playing", async () => {
  const { playing } = session;
  const own = playing && !playing.take && bars[playing.measure - 1];
  const notes = own?.length ? await notesOf(playing.measure) : null;
  if (playing !== session.playing) return;
  cursor?.remove();
  if (!notes) return;
  const x = notes.find(({ onset, place }) => onset === playing.onset && place)?.place.box[0];
  const spans = ({ x: left, width }) =>
    x - left.baseVal.value >= 0 && x - left.baseVal.value < width.baseVal.value;
  const bar = own.find(spans) ?? own[0];
  cursor = cursorIn(bar, x ?? bar.x.baseVal.value + 4, 4);
  reveal(bar);
});
