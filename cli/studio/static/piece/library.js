// The list of pieces, and importing.

import { api } from "../shared/api.js";
import { $, element } from "../shared/dom.js";
import { deleteButton } from "../shared/trash.js";
import { takeUploads } from "../shared/uploads.js";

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

/** A piece opens by itself only for someone who is still waiting for it. */
function onDone({ made }, isAwaited) {
  if (made && isAwaited) location.hash = made;
  else return showLibrary();
}

const receive = takeUploads("pieces", onDone, intoPieces);
$("#example").onclick = async () =>
  receive([new File([await (await fetch("minuet.png")).blob()], "Minuet.png")]);
