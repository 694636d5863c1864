// Searching the song texts.

import { api, upload } from "./api.js";
import { $, element, row, say } from "./dom.js";
import { onFiles, tryEach } from "./files.js";

async function showSources() {
  const entry = ({ source, texts }) => {
    async function remove() {
      if (!confirm(`Remove the texts of "${source}" from the studio?`)) return;
      await api(`lyrics?name=${encodeURIComponent(source)}`, "DELETE");
      await showSources();
    }
    const button = element("button", { onclick: remove, ariaLabel: `Remove ${source}` }, "Remove");
    return row(source, `${texts} ${texts === 1 ? "text" : "texts"}`, button);
  };
  $("#rows").replaceChildren(...(await api("lyrics")).map(entry));
}

function hit({ id, title, lines, text }) {
  return element(
    "li",
    {},
    element("strong", {}, `${id} ${title}`),
    ...lines.map((line) => element("p", {}, element("mark", {}, line))),
    element("details", {}, element("summary", {}, "The whole text"), element("p", {}, text)),
  );
}

$("#search").onsubmit = async (event) => {
  event.preventDefault();
  say("");
  $("#found").textContent = "Searching";
  const hits = await api("lyrics/search", "POST", { query: $("#query").value })
    .finally(() => $("#found").textContent = "");
  $("#found").textContent = hits.length ? "" : "Nothing matches.";
  $("#hits").replaceChildren(...hits.map(hit));
};
onFiles(async (files) => {
  await tryEach(files, (file) => upload("lyrics", file));
  await showSources();
});
showSources();
