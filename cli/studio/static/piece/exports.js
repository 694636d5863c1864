// Saving the piece as a file.

import { download } from "../shared/api.js";
import { $$ } from "../shared/dom.js";
import { say } from "../shared/message.js";
import { afterCommands, session } from "./session.js";

/** Once every change that was made before it is saved. */
export async function saveFile(what, ...asked) {
  say(`Making the ${what}…`, { isError: false });
  await afterCommands();
  await download(...asked);
  say("");
}

for (const button of $$("[data-export]")) {
  const path = () => `pieces/${session.piece.id}/export/${button.dataset.export}`;
  button.onclick = () => saveFile(`${button.textContent} file`, path());
}
