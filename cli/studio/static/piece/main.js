// The page's frame: which piece and which step are shown.

import "./correct.js";
import "./doubts.js";
import "./heading.js";
import "./moving.js";
import "./transport.js";
import "./understand.js";
import "./composing.js";
import { $, $$, press } from "../shared/dom.js";
import { onKeys } from "../shared/keys.js";
import { showLibrary } from "./library.js";
import { say } from "../shared/message.js";
import { barName, closePiece, inTurn, on, openPiece, session, step } from "./session.js";

const MODES = ["correct", "understand", "continue"];

/** The address is such as #12/understand, so that a reload comes back to the same step. */
async function route() {
  const [id, mode] = location.hash.slice(1).split("/");
  $("#library").hidden = Boolean(Number(id));
  if (!Number(id)) {
    closePiece();
    document.title = "Xunpu";
    return showLibrary();
  }
  say("");
  await openPiece(Number(id), MODES.includes(mode) ? mode : MODES[0]).catch((error) => {
    if (!session.piece) location.hash = "";
    throw error;
  });
}

for (const button of $$("[data-mode]")) {
  button.onclick = () => location.replace(`#${session.piece.id}/${button.dataset.mode}`);
}
const undo = () => inTurn(() => session.piece.can_undo && step("undo"));
const redo = () => inTurn(() => session.piece.can_redo && step("redo"));
[$("#undo").onclick, $("#redo").onclick] = [undo, redo];
onKeys((key) => session.piece && { "Ctrl+z": undo, "Ctrl+Shift+z": redo }[key]);

// A menu closes on a click outside it, and the exports when one is chosen.
addEventListener("click", ({ target }) => {
  for (const menu of $$("details.menu")) menu.open &&= menu.contains(target) && !target.href;
});

/** Fetched first, so that a failure is a message rather than a file. */
async function download(event) {
  event.preventDefault();
  const { href, textContent } = event.target;
  say(`Making the ${textContent} file…`, { isError: false });
  await inTurn(() => {});
  const response = await fetch(href);
  if (!response.ok) throw new Error((await response.json()).error);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60e3);
  say("");
}

on("closed", () => $("#piece").hidden = true);
on("opened", () => {
  $("#piece").hidden = false;
  for (const link of $$("#export a")) {
    link.href = `api/pieces/${session.piece.id}/export/${link.dataset.kind}`;
    link.onclick = download;
  }
});
on("mode", () => {
  press("mode", session.mode);
  for (const tools of $$("[data-for]")) tools.hidden = tools.dataset.for !== session.mode;
});
on("piece", () => {
  const { title, can_undo, can_redo } = session.piece;
  document.title = $("#title").textContent = title;
  [$("#undo").disabled, $("#redo").disabled] = [!can_undo, !can_redo];
});
on("selection", () => {
  const { measure, note } = session;
  $("#selection").textContent = note
    ? `Bar ${barName(measure)}, staff ${note.staff}, voice ${note.voice}: ${note.name}`
    : "Click a note to select it.";
});

addEventListener("hashchange", route);
route();
