// A player's mistakes, in the engraved score.

import { $$, shape } from "../shared/dom.js";
import { drawingOf, xOf } from "./score.js";
import { on } from "./session.js";
import { barOf } from "./stretches.js";

const LINE = 330; // from one key's name to the next, in the drawing's units
let mistakes = [];
let painting = 0; // which painting is the latest

/** The name of the key that was played stands over its place. */
function label({ measure, kind, played }, x, rank) {
  const bar = barOf(measure);
  const text = shape("text", { x, y: bar.y.baseVal.value - rank * LINE, class: "played" });
  text.textContent = kind === "extra" ? `+${played}` : played;
  bar.parentNode.append(text);
}

async function paint() {
  const mine = ++painting;
  const shown = mistakes.filter(({ measure }) => barOf(measure));
  const places = await Promise.all(shown.map(xOf));
  if (mine !== painting) return;
  for (const text of $$("#score .played")) text.remove();
  for (const note of $$("#score [data-mistake]")) delete note.dataset.mistake;
  const labelled = [];
  shown.forEach((mistake, index) => {
    if (mistake.note) drawingOf({ id: mistake.note })?.setAttribute("data-mistake", mistake.kind);
    if (!mistake.played) return;
    const place = [mistake.measure, places[index]].join();
    label(mistake, places[index], labelled.filter((other) => other === place).length);
    labelled.push(place);
  });
}

export function showMistakes(all) {
  mistakes = all;
  paint();
}

export const addMistakes = (more) => more.length && showMistakes([...mistakes, ...more]);

on("drawn", () => mistakes.length && paint());
