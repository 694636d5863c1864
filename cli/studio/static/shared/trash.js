// Deleting from a list, and bringing back what was deleted.

import { api } from "./api.js";
import { $, element } from "./dom.js";
import { onKeys } from "./keys.js";
import { say } from "./message.js";

const deleted = [];
const refused = new Map(); // by name: deletions that cannot be undone while a namesake is there

async function restore() {
  if (!deleted.length) return;
  const last = deleted.pop();
  const { ticket, name, refresh } = last;
  await api(`trash/${ticket}`, "POST").catch((error) => {
    if (error.status === 409) refused.set(name, last);
    else deleted.push(last); // to be tried again
    throw error;
  });
  say(`"${name}" is back.`, { isError: false });
  await refresh();
}

/** `loss` says what goes with it. */
export function deleteButton(name, loss, path, refresh) {
  async function onclick() {
    if (!confirm(`Delete "${name}" from the studio${loss}?`)) return;
    deleted.push({ ticket: await api(path, "DELETE"), name, refresh });
    if (refused.has(name)) deleted.push(refused.get(name));
    refused.delete(name);
    say(`"${name}" is deleted.`, { isError: false, undo: restore });
    await refresh();
  }
  return element("button", { onclick, ariaLabel: `Delete ${name}` }, "Delete");
}

onKeys((key) => key === "Ctrl+z" && !$("main.list").hidden && restore);
