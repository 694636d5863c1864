// The list of pieces, and importing.

import { api } from "../shared/api.js";
import { $, element } from "../shared/dom.js";
import { goToBar } from "./moving.js";
import { catchUp, inTurn, session } from "./session.js";
import { deleteButton } from "../shared/trash.js";
import { Uploader } from "../shared/uploads.js";

export async function showLibrary() {
  const pieces = await api("pieces");
  $("#pieces").replaceChildren(
    ...(pieces.length ? pieces.map(entry) : [element("li", {}, "None yet.")]),
  );
}

function entry({ id, title, changed }) {
  return element(
    "li",
    {},
    element("a", { href: `#${id}` }, title),
    element("time", {}, new Date(`${changed.replace(" ", "T")}Z`).toLocaleString()),
    deleteButton(title, ", with all its corrections and takes", `pieces/${id}`, showLibrary),
  );
}

const isImage = ({ name }) => /\.(png|jpe?g|tiff?|hei[cf]|webp|avif|bmp|gif)$/i.test(name);

/** The images are the pages of one piece, and any other file is a piece of its own. */
function intoPieces(files) {
  const others = files.filter((file) => !isImage(file)).map((file) => [file]);
  return [files.filter(isImage), ...others].filter(({ length }) => length);
}

/** A new piece opens by itself only for someone who is still waiting for it. */
async function onDone({ made, extends: extended }, isAwaited) {
  if (extended && made === session.piece?.id) await showAddedPages();
  else if (made && isAwaited) location.hash = made;
  else await showLibrary();
}

function showAddedPages() {
  return inTurn(async () => {
    const first = session.piece.measures.length + 1;
    await catchUp();
    await goToBar(first);
  });
}

/** While a piece is open, files go at its end. */
const query = () => session.piece ? [["extends", session.piece.id]] : [];

const uploader = new Uploader("pieces", { onDone, group: intoPieces, query });
$("#example").onclick = async () => {
  const page = await (await fetch("minuet.png")).blob();
  uploader.receive([new File([page], "Minuet.png")]);
};
