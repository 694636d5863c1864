// The page's frame: which piece and which step are shown.

import "./correct.js";
import "./doubts.js";
import "./exports.js";
import "./heading.js";
import "./moving.js";
import "./practice.js";
import "./transport.js";
import "./understand.js";
import "./composing.js";
import { $, $$, press } from "../shared/dom.js";
import { onKeys } from "../shared/keys.js";
import { showLibrary } from "./library.js";
import { say } from "../shared/message.js";
import {
  afterCommands,
  barName,
  closePiece,
  inTurn,
  on,
  openPiece,
  session,
  stepHistory,
} from "./session.js";

const MODES = ["correct", "understand", "continue", "practise"];

/** The address is such as #12/understand, so that a reload comes back to the same step. */
function addressed() {
  const [id, mode] = location.hash.slice(1).split("/");
  return { id: Number(id), mode: MODES.includes(mode) ? mode : MODES[0] };
}

async function route() {
  say("");
  // Closing a piece would drop the edits that still wait their turn.
  if (session.piece && session.piece.id !== addressed().id) await afterCommands();
  const { id, mode } = addressed();
  $("#library").hidden = Boolean(id);
  if (!id) {
    closePiece();
    document.title = "Xunpu";
    return showLibrary();
  }
  await openPiece(id, mode).catch(async (error) => {
    if (!session.piece) {
      history.replaceState(null, "", "#");
      await route();
    }
    throw error;
  });
}

function selectionInWords() {
  const { measure, note, piece: { parts } } = session;
  if (!note) return "Click a note to select it.";
  const { name, staves } = parts[note.part];
  const where = [`Bar ${barName(measure)}`];
  if (parts.length > 1) where.push(name || `part ${note.part + 1}`);
  if (staves > 1) where.push(`staff ${note.staff}`);
  return `${where.join(", ")}, voice ${note.voice}: ${note.name}`;
}

for (const button of $$("[data-mode]")) {
  button.onclick = () => location.replace(`#${session.piece.id}/${button.dataset.mode}`);
}
const undo = () => inTurn(() => session.piece.can_undo && stepHistory("undo"));
const redo = () => inTurn(() => session.piece.can_redo && stepHistory("redo"));
$("#undo").onclick = undo;
$("#redo").onclick = redo;
onKeys((key) => session.piece && { "Ctrl+z": undo, "Ctrl+Shift+z": redo }[key]);

// A menu closes on a click outside it, and the exports when one is chosen.
addEventListener("click", ({ target }) => {
  const closes = (menu) => !menu.contains(target) || target.matches("[data-export]");
  for (const menu of $$("details.menu").filter(closes)) menu.open = false;
});

on("closed", () => $("#piece").hidden = true);
on("opened", () => $("#piece").hidden = false);
on("mode", () => {
  press("mode", session.mode);
  for (const tools of $$("[data-for]")) tools.hidden = tools.dataset.for !== session.mode;
});
on("piece", () => {
  const { title, can_undo, can_redo } = session.piece;
  document.title = $("#title").textContent = title;
  $("#undo").disabled = !can_undo;
  $("#redo").disabled = !can_redo;
});
on("selection", () => {
  $("#selection").textContent = selectionInWords();
});

addEventListener("hashchange", route);
route();
