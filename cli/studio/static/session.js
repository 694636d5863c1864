// The open piece, the selection, and the queue through which every change is saved.

import { api } from "./api.js";
import { $ } from "./dom.js";

// `measure` counts from 1; `anchor` is the other end of a range of bars.
export const session = {
  piece: null,
  unsaved: 0,
  mode: "correct",
  measure: 0,
  anchor: 0,
  note: null,
};
const events = new EventTarget();
let queue = Promise.resolve();

export const on = (name, listener) => events.addEventListener(name, listener);
export const announce = (name) => events.dispatchEvent(new Event(name));
export const ask = (path, ...rest) => api(`pieces/${session.piece.id}/${path}`, ...rest);
export const barName = (measure) => session.piece.measures[measure - 1]?.number;

export async function openPiece(id) {
  Object.assign(session, { piece: await api(`pieces/${id}`), measure: 0, anchor: 0, note: null });
  announce("opened");
  announce("piece");
  announce("selection");
}

export function select(measure, note = null, extend = false) {
  Object.assign(session, {
    measure,
    note,
    anchor: extend && session.anchor ? session.anchor : measure,
  });
  announce("selection");
  announce("chosen"); // unlike "selection", never because the score was redrawn
}

export function selectedRange() {
  return [Math.min(session.anchor, session.measure), Math.max(session.anchor, session.measure)];
}

function save(path, body) {
  const { id } = session.piece;
  session.unsaved++;
  const saving = queue.then(async () => {
    $("#saved").textContent = "Saving";
    try {
      session.piece = await api(`pieces/${id}/${path}`, "POST", {
        ...body,
        revision: session.piece.revision,
      });
      $("#saved").textContent = "Saved";
    } catch (error) {
      $("#saved").textContent = "Not saved";
      if (error.status === 409) session.piece = await api(`pieces/${id}`);
      throw error;
    } finally {
      session.unsaved--;
      announce("piece");
    }
  });
  queue = saving.catch(() => {});
  return saving.then(); // a promise of its own, whose failure nobody has caught yet
}

export const edit = (change) => save("edits", { edit: change });
export const step = (way) => save(`history/${way}`, {});

// A field is saved when it is left, so leaving the page has to count as that.
for (const leaving of ["beforeunload", "pagehide", "popstate"]) {
  addEventListener(
    leaving,
    () => document.activeElement?.matches("input") && document.activeElement.blur(),
  );
}
for (const fields of [$("#numerals"), $("#metre")]) {
  fields.addEventListener("input", () => $("#saved").textContent = "");
}
