// Deleting from a list, and bringing back what was deleted.

import { api } from "./api.js";
import { $, element } from "./dom.js";
import { onKeys } from "./keys.js";
import { say } from "./message.js";

const deleted = [];

async function restore() {
  if (!deleted.length) return;
  const { ticket, name, refresh } = deleted.at(-1);
  await api(`trash/${ticket}`, "POST");
  deleted.pop();
  say(`"${name}" is back.`, { isError: false });
  await refresh();
}

/** `loss` says what goes with it. */
export function deleteButton(name, loss, path, refresh) {
  async function onclick() {
    if (!confirm(`Delete "${name}" from the studio${loss}?`)) return;
    deleted.push({ ticket: await api(path, "DELETE"), name, refresh });
    say(`"${name}" is deleted.`, { isError: false, undo: restore });
    await refresh();
  }
  return element("button", { onclick, ariaLabel: `Delete ${name}` }, "Delete");
}

onKeys((key) => key === "Ctrl+z" && !$("main.list").hidden && restore);
