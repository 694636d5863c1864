// The selection, the doubts and the playing cursor, in the engraved score.

import { $, $$, reveal } from "../shared/dom.js";
import { cursorIn } from "./engraving.js";
import { announce, barAt, inTurn, on, select, selectedRange, session } from "./session.js";
import { barOf, notesOf, redraw } from "./stretches.js";

const drawingOf = (note) => note && $(`#score [id="${CSS.escape(note.id)}"]`);
const headOf = (note) => drawingOf(note)?.querySelector(".notehead") ?? drawingOf(note);
let cursor = null;

export function tint(bar, measure) {
  const [{ doubt, problem }, [first, last]] = [barAt(measure), selectedRange()];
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
  const line = [staff.filter(({ voice }) => voice === old.voice), staff, notes].find((l) =>
    l.length
  );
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

$("#score").addEventListener("click", ({ target, clientX, clientY, shiftKey }) => {
  const name = target.closest("g.measure")?.id;
  const distance = (note) => {
    const box = headOf(note)?.getBoundingClientRect();
    return box
      ? Math.hypot(box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY)
      : Infinity;
  };
  inTurn(async () => {
    const measure = 1 + session.piece.measures.findIndex(({ id }) => id === name);
    const [nearest] = (await notesOf(measure)).sort((a, b) => distance(a) - distance(b));
    if (measure) select(measure, nearest, shiftKey);
  });
});

on("drawn", paint);
on("selection", paint);
on("chosen", () => reveal(barOf(session.measure)));
on("piece", async () => {
  await redraw(session.measure || 1);
  await followSelection();
  if (session.piece) announce("selection");
});
on("playing", async () => {
  const { playing } = session;
  const notes = playing && !playing.take ? await notesOf(playing.measure) : null;
  if (playing !== session.playing) return;
  cursor?.remove();
  const bar = notes && barOf(playing.measure);
  if (!bar) return;
  const struck = notes.find(({ onset, base }) => onset === playing.onset && base);
  cursor = cursorIn(bar, headOf(struck)?.getBBox().x ?? bar.x.baseVal.value + 60, 50);
  reveal(bar);
});
