// The selection, the doubts and the playing cursor, in the engraved score.

import { $, $$, reveal } from "../shared/dom.js";
import { cursorIn, headOf, least, nearestNote } from "./engraving.js";
import { announce, barAt, inTurn, on, select, selectedRange, session } from "./session.js";
import { barOf, laidOutBarOf, needsOtherWidth, notesOf, redraw } from "./stretches.js";

const BARS_AHEAD = 3; // that are kept in view while it plays
const OVER_A_LINE = 8; // pixels
let cursor = null;

export const drawingOf = (note) => note && $(`#score [id="${CSS.escape(note.id)}"]`);

/** The measure that holds a part of the drawing, or 0. */
export function measureOf(drawing) {
  const name = drawing.closest("g.measure")?.id;
  return 1 + session.piece.measures.findIndex(({ id }) => id === name);
}

/** Where the notes at this place stand, in the units of their drawing. */
export async function xOf({ measure, onset }) {
  const notes = (await notesOf(measure)).filter(({ base, grace }) => base && !grace);
  const struck = least(notes, (note) => Math.abs(note.onset - onset));
  return headOf(drawingOf(struck))?.getBBox().x ?? barOf(measure)?.x.baseVal.value + 60;
}

export function tint(bar, measure) {
  const { doubt, problem } = barAt(measure);
  const [first, last] = selectedRange();
  bar?.classList.toggle("chosen", first <= measure && measure <= last);
  bar?.classList.toggle("doubted", session.mode === "correct" && Boolean(doubt));
  bar?.classList.toggle("wrong", session.mode === "correct" && Boolean(problem));
}

function paint() {
  session.piece.measures.forEach((_, index) => tint(barOf(index + 1), index + 1));
  for (const chosen of $$("#score g.chosen")) chosen.classList.remove("chosen");
  if (session.mode !== "correct") return;
  for (const note of [session.note, session.anchorNote]) drawingOf(note)?.classList.add("chosen");
}

/** A moved barline may have put it into the bar beside. */
async function noteNear(measure, wanted) {
  for (const near of wanted ? [measure, measure + 1, measure - 1] : []) {
    const found = (await notesOf(near)).find(({ id }) => id === wanted);
    if (found) return found;
  }
}

/** The note that has taken the place of one that is gone, or else the one before. */
async function heirOf(old, measure) {
  const notes = await notesOf(measure);
  const staff = notes.filter(({ part, staff }) => part === old.part && staff === old.staff);
  const voice = staff.filter(({ voice }) => voice === old.voice);
  const line = [voice, staff, notes].find(({ length }) => length);
  return line?.find(({ onset }) => onset >= old.onset) ?? line?.at(-1);
}

/** After an edit, the selection goes to a new note, stays on its own, or goes to a neighbour. */
async function followSelection() {
  const { note: old, measure, piece } = session;
  const added = piece.added;
  piece.added = "";
  if (!old) return;
  const note = await noteNear(measure, added) ?? await noteNear(measure, old.id) ??
    await heirOf(old, measure) ?? null;
  if (session.note !== old) return;
  const isAlone = session.anchorNote?.id === old.id || note?.id !== old.id;
  Object.assign(session, { note, measure: note?.measure ?? measure });
  if (isAlone) Object.assign(session, { anchorNote: note, anchor: session.measure });
}

/** The line that is being played goes to the top, once the bars ahead are out of view. */
function turnPage(bar, ahead) {
  const pane = $("#score");
  const view = pane.getBoundingClientRect();
  const { top } = bar.closest("g.system").getBoundingClientRect();
  if (top < view.top || ahead.getBoundingClientRect().bottom > view.bottom) {
    pane.scrollBy(0, top - view.top - OVER_A_LINE);
  }
}

async function showCursor() {
  const { playing, piece } = session;
  if (!playing || playing.take) return cursor?.remove();
  const ahead = Math.min(playing.measure + BARS_AHEAD, piece.measures.length);
  await notesOf(ahead);
  const x = await xOf(playing);
  const bar = laidOutBarOf(playing.measure);
  if (playing !== session.playing || !bar) return;
  cursor?.remove();
  cursor = cursorIn(bar, x, 50);
  turnPage(bar, laidOutBarOf(ahead) ?? bar);
}

const revealSelection = () => reveal(laidOutBarOf(session.measure));

$("#score").addEventListener("click", (event) => {
  const measure = measureOf(event.target);
  if (!measure) return;
  inTurn(async () => {
    select(measure, nearestNote(await notesOf(measure), drawingOf, event), event.shiftKey);
  });
});
new ResizeObserver(() =>
  inTurn(async () => {
    if (!session.piece || !needsOtherWidth()) return;
    await redraw(session.measure || 1);
    revealSelection();
  })
).observe($("#score"));

on("drawn", paint);
on("selection", paint);
on("chosen", revealSelection);
on("piece", async () => {
  await redraw(session.measure || 1);
  await followSelection();
  if (!session.piece) return;
  announce("selection");
  revealSelection();
});
on("playing", showCursor);
