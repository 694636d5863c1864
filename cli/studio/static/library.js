// The list of pieces, and importing.

import { api, upload } from "./api.js";
import { $, element } from "./dom.js";
import { onFiles, tryEach } from "./files.js";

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

const isImage = ({ name }) => /\.(png|jpe?g|tiff?|hei[cf]|webp|avif|bmp|gif)$/i.test(name);
let isCancelled = false;

async function importPiece(files) {
  const { job } = await upload("imports", ...files);
  while (!isCancelled) {
    const { progress, piece, error } = await api(`imports/${job}`);
    if (error) throw new Error(error);
    if (piece) return piece;
    $("#importing span").textContent = progress;
    await new Promise((resume) => setTimeout(resume, 200));
  }
  await api(`imports/${job}`, "DELETE");
}

/** The images are the pages of one piece, and any other file is a piece of its own. */
async function importFiles(files) {
  const others = files.filter((file) => !isImage(file)).map((file) => [file]);
  const pieces = [files.filter(isImage), ...others].filter(({ length }) => length);
  [isCancelled, $("#choices").hidden, $("#importing").hidden] = [false, true, false];
  await tryEach(pieces, async (own) => {
    const piece = !isCancelled && await importPiece(own);
    if (piece && pieces.length === 1) location.hash = piece;
    else await showLibrary();
  });
  [$("#choices").hidden, $("#importing").hidden] = [false, true];
}

onFiles(importFiles);
$("#importing button").onclick = () => isCancelled = true;
$("#example").onclick = async () =>
  importFiles([new File([await (await fetch("minuet.png")).blob()], "Minuet.png")]);
