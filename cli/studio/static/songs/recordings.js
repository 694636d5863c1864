// The collection of recordings: importing, progress, and which one is open.

import { api } from "../shared/api.js";
import { $, element, row } from "../shared/dom.js";
import { say } from "../shared/message.js";
import { closeReview, openReview } from "./review.js";
import { deleteButton } from "../shared/trash.js";
import { Uploader } from "../shared/uploads.js";

function entry({ id, name, is_reviewed, sections, moved, added, deleted, seconds_moved }) {
  return row(
    element("a", { href: `#${id}` }, name),
    is_reviewed ? "reviewed" : "to review",
    ["Sections", sections],
    ["Moved", moved ? `${moved}, by ${(seconds_moved / moved).toFixed(1)} s` : 0],
    ["Added", added],
    ["Deleted", deleted],
    deleteButton(name, ", with its review", `recordings/${id}`, showCollection),
  );
}

async function showCollection() {
  const all = await api("recordings");
  const total = (name) => all.reduce((sum, recording) => sum + recording[name], 0);
  const [done, moved] = [total("is_reviewed"), total("moved")];
  Object.assign($("#progress"), { max: all.length || 1, value: done });
  const average = (total("seconds_moved") / moved).toFixed(1);
  const moves = moved ? ` Boundaries moved: ${moved}, by ${average} s on average.` : "";
  $("#totals").textContent = `${done} of ${all.length} reviewed.${moves}`;
  $("#rows").replaceChildren(...all.map(entry));
}

async function route() {
  await closeReview();
  const id = Number(location.hash.slice(1));
  $("#collection").hidden = Boolean(id);
  $("#review").hidden = !id;
  say("");
  if (!id) return showCollection();
  await openReview(id).catch(async (error) => {
    history.replaceState(null, "", "#");
    await route();
    throw error;
  });
}

$("#next").onclick = async () => {
  const all = await api("recordings");
  const here = all.findIndex(({ id }) => `#${id}` === location.hash);
  const others = [...all.slice(here + 1), ...all.slice(0, here)];
  location.hash = others.find(({ is_reviewed }) => !is_reviewed)?.id ?? "";
};
new Uploader("recordings", { onDone: showCollection });
addEventListener("hashchange", route);
route();
