// Taking files, chosen or dropped.

import { $, say } from "./dom.js";

let queue = Promise.resolve();

/** `take` gets the files in the order of their names; more that come meanwhile wait their turn. */
export function onFiles(take) {
  function receive(list) {
    const files = [...list].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    if (files.length) queue = queue.then(() => take(files)).catch(({ message }) => say(message));
  }
  $("#file").onchange = ({ target }) => {
    receive(target.files);
    target.value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    if (!$("#drop").closest("[hidden]")) receive(event.dataTransfer.files);
  });
}

/** A bad one stops none of the others. */
export async function tryEach(items, add) {
  const failures = [];
  say("");
  for (const [index, item] of items.entries()) {
    try {
      await add(item, index);
    } catch (error) {
      failures.push(error.message);
      say(failures.join("; "));
    }
  }
}
