// The open piece, the selection, and the queue in which every command takes its turn.

import { api } from "../shared/api.js";
import { $ } from "../shared/dom.js";
import { say } from "../shared/message.js";

const NOTHING = { measure: 0, anchor: 0, note: null, anchorNote: null };
// `measure` counts from 1. `anchor` and `anchorNote` are the other end of a range.
export const session = {
  piece: null,
  mode: "correct",
  analysis: null, // in the steps that need one
  whyNoAnalysis: "",
  playing: null, // the `measure`, `onset` and `take` that sound
  ...NOTHING,
};
// The events that are announced:
//   opened, closed   a piece was
//   mode             another step is shown
//   piece            it has changed, or its step has
//   drawn            more of its score was engraved
//   selection        the selection, or what is selected, has changed
//   chosen           the user has moved the selection
//   transport        playing has started or stopped
//   playing          the cursor has moved
//   accepted         a take was
const listeners = {};
let queue = Promise.resolve();
let waiting = 0; // commands that have not begun

export const on = (name, listener) => (listeners[name] ??= []).push(listener);
export const announce = (name) => Promise.all((listeners[name] ?? []).map((heed) => heed()));
export const barAt = (measure) => session.piece.measures[measure - 1];
export const barName = (measure) => barAt(measure)?.number;

/** A command waits for the one before it, and so finds the selection where that left it. */
export function inTurn(command) {
  const piece = session.piece?.id;
  waiting++;
  const done = queue.then(() => {
    waiting--;
    return session.piece?.id === piece && command();
  });
  queue = done.catch(() => {});
  return done.then(); // a promise of its own, whose failure nobody has caught yet
}

/** Resolves once every command that was given so far has ended. */
export const afterCommands = () => queue;

/** A tab that has fallen behind another catches up as soon as it is told so. */
export async function ask(path, ...rest) {
  try {
    return await api(`pieces/${session.piece.id}/${path}`, ...rest);
  } catch (error) {
    if (error.status === 409) await catchUp();
    throw error;
  }
}

export async function catchUp() {
  const piece = await api(`pieces/${session.piece.id}`);
  if (piece.id === session.piece?.id && piece.revision > session.piece.revision) await show(piece);
}

async function show(piece) {
  const { mode } = session;
  const found = { piece, analysis: null, whyNoAnalysis: "" };
  if (["understand", "continue"].includes(mode)) {
    await api(`pieces/${piece.id}/analysis`).then(
      (analysis) => found.analysis = analysis,
      ({ message }) => found.whyNoAnalysis = message,
    );
  }
  if (session.piece?.id !== piece.id) return;
  Object.assign(session, found);
  session.measure = Math.min(session.measure, piece.measures.length);
  session.anchor = Math.min(session.anchor, piece.measures.length);
  await announce("piece");
}

export function closePiece() {
  Object.assign(session, { piece: null, analysis: null, ...NOTHING });
  announce("closed");
}

/** Shows this step of a piece, which may be open already. */
export async function openPiece(id, mode) {
  if (session.piece?.id !== id) {
    closePiece();
    const { hash } = location;
    const piece = await api(`pieces/${id}`);
    if (hash !== location.hash) return;
    session.piece = piece;
    $("#saved").textContent = "";
    announce("opened");
  }
  session.mode = mode;
  announce("mode");
  await inTurn(() => show(session.piece));
}

export function select(measure, note = null, extend = false) {
  const isRange = extend && session.anchor;
  Object.assign(session, { measure, note }, isRange ? {} : { anchor: measure, anchorNote: note });
  announce("selection");
  announce("chosen");
}

export function selectedRange() {
  return [Math.min(session.anchor, session.measure), Math.max(session.anchor, session.measure)];
}

export function moveCursor(place) {
  if (session.playing === place) return;
  session.playing = place;
  announce("playing");
}

async function save(path, body) {
  say("");
  $("#saved").textContent = "Saving";
  const piece = await ask(path, "POST", { ...body, revision: session.piece.revision }).catch(
    (error) => {
      $("#saved").textContent = "Not saved";
      announce("selection"); // which puts the fields back
      throw error;
    },
  );
  await show(piece);
  $("#saved").textContent = "Saved";
}

// These two are for commands whose turn it is.
export const edit = (change) => save("edits", { edit: change });
export const stepHistory = (way) => save(`history/${way}`, {});

// The browser asks before it closes a page whose commands would be lost.
addEventListener("beforeunload", (event) => waiting && event.preventDefault());
// A field is saved when it is left, so leaving the page has to count as that.
for (const leaving of ["beforeunload", "pagehide", "popstate"]) {
  addEventListener(
    leaving,
    () => document.activeElement?.matches("input") && document.activeElement.blur(),
  );
}
$("#piece").addEventListener("input", ({ target }) => {
  if (target.closest("[data-saves]")) $("#saved").textContent = "";
});
addEventListener("focus", () => session.piece && inTurn(catchUp));
