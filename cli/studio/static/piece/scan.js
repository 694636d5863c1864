// The scanned pages, linked to the score.

import { $, $$, element, rectangle, reveal, shape } from "../shared/dom.js";
import { cursorIn, least } from "./engraving.js";
import { tint } from "./score.js";
import { barAt, inTurn, on, select, session } from "./session.js";
import { notesOf } from "./stretches.js";

const AROUND_A_BAR = 24; // pixels of the page
const ZOOMS = [1, 1.5, 2, 3, 4];
const overlays = new Map(); // by page
let bars = []; // for each measure, a rectangle at each of its places
let zoom = 0;
let cursor = null;

const addressOf = (page) => `api/pieces/${session.piece.id}/sheets/${page}`;
const widened = ([left, top, right, bottom], x, y) => [left - x, top - y, right + x, bottom + y];

function sheet(page, index) {
  const overlay = shape("svg", {});
  const image = element("img", { src: addressOf(page), alt: `Page ${index + 1}` });
  image.onload = () =>
    overlay.setAttribute("viewBox", `0 0 ${image.naturalWidth} ${image.naturalHeight}`);
  overlays.set(page, overlay);
  return element("div", { className: "sheet" }, image, overlay);
}

/** The pieces of the pages that show one bar. */
export function cuttingsOf(measure) {
  return barAt(measure).places.map(({ page, box }) => {
    const [left, top, right, bottom] = widened(box, 12, 1.6 * AROUND_A_BAR);
    const cutting = shape("svg", { viewBox: `${left} ${top} ${right - left} ${bottom - top}` });
    cutting.style.aspectRatio = (right - left) / (bottom - top);
    cutting.append(shape("image", { href: addressOf(page) }));
    cutting.onclick = (event) => pick(measure, cutting, event);
    return cutting;
  });
}

function pick(measure, overlay, { clientX, clientY, shiftKey }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(overlay.getScreenCTM().inverse());
  const distance = ({ place }) => {
    const [left, top, right, bottom] = place?.box ?? Array(4).fill(1e6);
    return Math.hypot((left + right) / 2 - x, (top + bottom) / 2 - y);
  };
  inTurn(async () => select(measure, least(await notesOf(measure), distance), shiftKey));
}

function paint() {
  bars.forEach((own, index) => own.forEach((bar) => tint(bar, index + 1)));
  $("#scan .symbol")?.remove();
  const place = session.note?.place;
  if (place) overlays.get(place.page).append(rectangle(widened(place.box, 5, 5), "symbol"));
}

export const revealInScan = () => reveal(bars[session.measure - 1]?.[0]);

function zoomBy(steps) {
  zoom = Math.min(Math.max(zoom + steps, 0), ZOOMS.length - 1);
  $("#sheets").style.width = `${100 * ZOOMS[zoom]}%`;
  revealInScan();
}

for (const button of $$("[data-zoom]")) button.onclick = () => zoomBy(Number(button.dataset.zoom));

function showPages() {
  const { pages } = session.piece;
  overlays.clear();
  bars = [];
  $("#sheets").replaceChildren(...pages.map(sheet));
  $("#panes").classList.toggle("scanned", pages.length > 0);
}

on("opened", showPages);
on("piece", () => {
  if (String(session.piece.pages) !== String([...overlays.keys()])) showPages();
  for (const overlay of overlays.values()) overlay.replaceChildren();
  bars = session.piece.measures.map(({ places }, index) =>
    places.map(({ page, box }) => {
      const bar = overlays.get(page).appendChild(rectangle(widened(box, 0, AROUND_A_BAR), "bar"));
      bar.onclick = (event) => pick(index + 1, overlays.get(page), event);
      return bar;
    })
  );
  paint();
});

on("selection", paint);
on("chosen", revealInScan);
on("playing", async () => {
  const { playing, mode } = session;
  const own = playing && mode === "correct" ? bars[playing.measure - 1] : [];
  const notes = own.length ? await notesOf(playing.measure) : null;
  if (playing !== session.playing) return;
  cursor?.remove();
  if (!notes) return;
  const x = notes.find(({ onset, place }) => onset === playing.onset && place)?.place.box[0];
  const leftOf = (bar) => bar.x.baseVal.value;
  const holdsIt = (bar) => leftOf(bar) <= x && x < leftOf(bar) + bar.width.baseVal.value;
  const bar = own.find(holdsIt) ?? own[0];
  cursor = cursorIn(bar, x ?? leftOf(bar) + 4, 4);
  reveal(bar);
});
