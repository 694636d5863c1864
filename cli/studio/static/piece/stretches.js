// The engraved score, in stretches that are fetched as they come into view or change.
// Each starts where the last full line of the one before it ended.

import { $, element } from "../shared/dom.js";
import { showEngraving, widthFor } from "./engraving.js";
import { announce, ask, on, session } from "./session.js";

const NEAR = 300; // pixels below the view
const EMS_A_BAR = 2.5; // of the room that is kept for those not yet engraved
let stretches = [];
let ready = 0; // how many of them are up to date
let extending = null;
let width = 0; // that they are engraved at
let round = 0; // an answer that was asked for in an earlier one is dropped

const isAnalysed = () => session.mode === "understand" && Boolean(session.analysis);
const total = () => session.piece?.measures.length ?? 0;
const drawn = () => ready && stretches[ready - 1].first + stretches[ready - 1].bars.length - 1;

/** It changes with the stretch's own bars, and with the two beside them. */
function stampOf(first, count) {
  const around = [Math.max(first - 2, 0), first + count];
  const stamps = session.piece.measures.slice(...around).map(({ stamp }) => stamp);
  const labels = isAnalysed() ? session.analysis.labels.slice(...around) : [];
  return [width, ...stamps, ...labels].join();
}

async function drawNext() {
  const first = drawn() + 1;
  const old = stretches[ready];
  const mine = round;
  if (old?.first !== first || old.stamp !== stampOf(first, old.bars.length)) {
    const query = new URLSearchParams({ analysed: isAnalysed(), width });
    const { svg, notes, revision } = await ask(`stretches/${first}?${query}`);
    if (mine !== round) return;
    const node = old?.node ?? $("#stretches").appendChild(element("div", { className: "stretch" }));
    const bars = showEngraving(node, svg, total() - first + 1);
    // Its height is known without laying it out, which is put off until it is in view.
    const size = node.firstChild.viewBox.baseVal;
    node.style.aspectRatio = size.width / size.height;
    const stamp = revision === session.piece.revision ? stampOf(first, bars.length) : null;
    stretches[ready] = { first, node, bars, notes, stamp };
  }
  ready++;
  const leftOver = drawn() >= total() ? stretches.splice(ready) : [];
  for (const { node } of leftOver) node.remove();
  const last = stretches.at(-1);
  $("#undrawn").style.height = `${EMS_A_BAR * (total() + 1 - last.first - last.bars.length)}em`;
}

async function drawWhile(isWanted) {
  const before = ready;
  while (drawn() < total() && isWanted()) {
    await (extending ??= drawNext().finally(() => extending = null));
  }
  if (ready !== before && session.piece) announce("drawn");
}

function fillView() {
  const isNear = (node) =>
    node.getBoundingClientRect().top < $("#score").getBoundingClientRect().bottom + NEAR;
  return drawWhile(() => isNear(stretches[ready]?.node ?? $("#undrawn")));
}

const stretchWith = (measure) =>
  stretches.slice(0, ready).findLast(({ first }) => first <= measure);

export async function notesOf(measure) {
  await drawWhile(() => drawn() < measure);
  return stretchWith(measure)?.notes.filter((note) => note.measure === measure) ?? [];
}

export function barOf(measure) {
  const stretch = stretchWith(measure);
  return stretch?.bars[measure - stretch.first];
}

/** Its bar, to be asked where it is: one out of view would answer with where it last was. */
export function laidOutBarOf(measure) {
  const bar = barOf(measure);
  const node = bar?.closest(".stretch");
  node?.classList.add("measured");
  requestAnimationFrame(() => node?.classList.remove("measured"));
  return bar;
}

/** Up to a measure at once, and then whatever else is in view. */
export async function redraw(measure) {
  ready = 0;
  round++;
  width = widthFor($("#score"));
  await notesOf(measure);
  fillView();
}

export const needsOtherWidth = () => ready > 0 && width !== widthFor($("#score"));

$("#score").addEventListener("scroll", () => ready && fillView());
on("closed", () => {
  stretches = [];
  ready = 0;
  round++;
  $("#stretches").replaceChildren();
});
