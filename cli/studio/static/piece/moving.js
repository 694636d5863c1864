// Moving the selection from note to note, staff to staff and bar to bar.

import "./score.js";
import { onKeys } from "../shared/keys.js";
import { inTurn, select, session } from "./session.js";
import { notesOf } from "./stretches.js";

const isOnItsStaff = ({ part, staff }) =>
  part === session.note?.part && staff === session.note.staff;

export async function goToBar(measure, extend = false) {
  const notes = await notesOf(measure);
  if (notes.length) select(measure, notes.find(isOnItsStaff) ?? notes[0], extend);
}

/** The next note of the staff that is `wanted`, or with -1 the one before. Says if there is one. */
export async function goToNote(by, extend = false, wanted = () => true) {
  const { note, measure } = session;
  if (!note) return goToBar(measure || 1);
  for (let at = measure; 1 <= at && at <= session.piece.measures.length; at += by) {
    const line = (await notesOf(at)).filter(isOnItsStaff);
    if (by < 0) line.reverse();
    const next = line.slice(line.findIndex(({ id }) => id === note.id) + 1).find(wanted);
    if (next) return select(at, next, extend) ?? true;
  }
}

async function goToNextStaff() {
  const { note: old, measure } = session;
  const notes = await notesOf(measure || 1);
  const rank = ({ part, staff }) => 100 * part + staff;
  const below = notes.find((note) => old && rank(note) > rank(old)) ?? notes[0];
  const next = notes.findLast((note) => rank(note) === rank(below) && note.onset <= old?.onset);
  if (below) select(below.measure, next ?? below);
}

const byBar = (by) => ({ shiftKey }) => goToBar(Math.max(1, session.measure + by), shiftKey);
const sideways = (by) => (event) =>
  session.mode === "correct" ? goToNote(by, event.shiftKey) : byBar(by)(event);
const MOVES = {
  ArrowLeft: sideways(-1),
  ArrowRight: sideways(1),
  PageUp: byBar(-1),
  PageDown: byBar(1),
  Home: ({ shiftKey }) => goToBar(1, shiftKey),
  End: ({ shiftKey }) => goToBar(session.piece.measures.length, shiftKey),
  Escape: () => select(0),
  s: goToNextStaff,
};

onKeys((key) => session.piece && MOVES[key] && ((event) => inTurn(() => MOVES[key](event))));
