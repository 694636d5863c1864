// Searching the song texts.

import { api } from "../shared/api.js";
import { $, element, row } from "../shared/dom.js";
import { say } from "../shared/message.js";
import { deleteButton } from "../shared/trash.js";
import { Uploader } from "../shared/uploads.js";

const AT_A_TIME = 20; // hits
let asked = null; // the search whose hits are shown

function entry({ source, texts }) {
  const path = `lyrics?name=${encodeURIComponent(source)}`;
  return row(
    source,
    `${texts} ${texts === 1 ? "text" : "texts"}`,
    deleteButton(source, "", path, refresh),
  );
}

function hit({ id, title, source, lines, text }) {
  return element(
    "li",
    {},
    element("strong", {}, `${id} ${title}`),
    element("small", {}, id === source ? "" : ` in ${source}`),
    ...lines.map((line) => element("p", {}, element("mark", {}, line))),
    element("details", {}, element("summary", {}, "The whole text"), element("p", {}, text)),
  );
}

function showHits(hits, status = "", hasMore = false) {
  $("#hits").replaceChildren(...hits.map(hit));
  $("#found").textContent = status;
  $("#more").hidden = !hasMore;
}

async function search(wanted) {
  asked = wanted;
  $("#found").textContent = "Searching";
  const { hits, has_more } = await api("lyrics/search", "POST", wanted).catch((error) => {
    asked = null;
    showHits([]);
    throw error;
  });
  const count = has_more ? `The best ${hits.length} are shown.` : `${hits.length} found.`;
  if (asked === wanted) showHits(hits, hits.length ? count : "Nothing matches.", has_more);
}

/** The hits follow the texts, as those come and go. */
async function refresh() {
  const sources = await api("lyrics");
  $("#rows").replaceChildren(...sources.map(entry));
  if (!sources.length) showHits([]);
  else if (asked) await search(asked);
}

$("#search").onsubmit = (event) => {
  event.preventDefault();
  say("");
  search({ query: $("#query").value, most: AT_A_TIME });
};
$("#more").onclick = () => search({ ...asked, most: asked.most + AT_A_TIME });
new Uploader("lyrics", { onDone: refresh });
refresh();
