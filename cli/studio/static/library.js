// The list of pieces, and importing.

import { api, upload } from "./api.js";
import { $, element, say } from "./dom.js";

export async function showLibrary() {
  const pieces = await api("pieces");
  $("#pieces").replaceChildren(
    ...(pieces.length ? pieces.map(entry) : [element("li", {}, "None yet.")]),
  );
}

function entry({ id, title, changed }) {
  async function remove() {
    if (!confirm(`Delete "${title}", with all its corrections and takes?`)) return;
    await api(`pieces/${id}`, "DELETE");
    await showLibrary();
  }
  return element(
    "li",
    {},
    element("a", { href: `#${id}` }, title),
    element("time", {}, new Date(`${changed.replace(" ", "T")}Z`).toLocaleString()),
    element("button", { onclick: remove, ariaLabel: `Delete ${title}` }, "Delete"),
  );
}

async function importFile(file) {
  say("");
  const { job } = await upload("imports", file);
  let isCancelled = false;
  $("#importing button").onclick = () => (isCancelled = true) && api(`imports/${job}`, "DELETE");
  [$("#choices").hidden, $("#importing").hidden] = [true, false];
  try {
    while (!isCancelled) {
      const { progress, piece, error } = await api(`imports/${job}`);
      if (error) throw new Error(error);
      if (piece) return void (location.hash = piece);
      $("#importing span").textContent = progress;
      await new Promise((resume) => setTimeout(resume, 200));
    }
  } finally {
    [$("#choices").hidden, $("#importing").hidden, $("#file").value] = [false, true, ""];
  }
}

$("#file").onchange = ({ target }) => target.files[0] && importFile(target.files[0]);
$("#example").onclick = async () =>
  importFile(new File([await (await fetch("minuet.png")).blob()], "Minuet.png"));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!$("#library").hidden && event.dataTransfer.files[0]) importFile(event.dataTransfer.files[0]);
});
