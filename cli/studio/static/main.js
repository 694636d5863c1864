// The page's frame: which piece and which step are shown.

import "./correct.js";
import "./scan.js";
import "./understand.js";
import "./wish.js";
import { $, $$ } from "./dom.js";
import { showLibrary } from "./library.js";
import { announce, barName, on, openPiece, session, step } from "./session.js";

function setMode(mode) {
  session.mode = mode;
  for (const button of $$("[data-mode]")) button.ariaPressed = String(button.dataset.mode === mode);
  for (const tools of $$("[data-for]")) tools.hidden = tools.dataset.for !== mode;
}

async function route() {
  const id = Number(location.hash.slice(1));
  [$("#library").hidden, $("#piece").hidden] = [Boolean(id), true];
  if (!id) return showLibrary();
  setMode("correct");
  await openPiece(id).catch((error) => {
    location.hash = "";
    throw error;
  });
  $("#piece").hidden = false;
  $("#score").focus();
}

for (const button of $$("[data-mode]")) {
  button.onclick = () => {
    setMode(button.dataset.mode);
    announce("mode");
    announce("piece");
  };
}
for (const way of ["undo", "redo"]) $(`#${way}`).onclick = () => step(way);

on("piece", () => {
  const { id, title, can_undo, can_redo } = session.piece;
  document.title = $("#title").textContent = title;
  [$("#undo").disabled, $("#redo").disabled] = [!can_undo, !can_redo];
  for (const link of $$("#export a")) link.href = `api/pieces/${id}/export/${link.dataset.kind}`;
});
on("selection", () => {
  const { measure, note } = session;
  $("#selection").textContent = note
    ? `Bar ${barName(measure)}, staff ${note.staff}, voice ${note.voice}: ${note.name}`
    : "";
});

addEventListener("keydown", (event) => {
  if (
    $("#piece").hidden || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" ||
    event.target.matches("input")
  ) return;
  event.preventDefault();
  $(event.shiftKey ? "#redo" : "#undo").click();
});
addEventListener("hashchange", route);
route();
