// Adding files, chosen or dropped, and following the server's work on them, also after a reload.

import { api } from "./api.js";
import { $, element, sleep } from "./dom.js";
import { say } from "./message.js";

const MOST_BYTES = 100e6;

/**
 * `group` divides files, in the order of their names, into those that make one thing each.
 * `onDone` gets a finished job, and whether it was all that this page had last been given.
 * Returns the function that takes files.
 */
export function takeUploads(shelf, onDone, group = (files) => files.map((file) => [file])) {
  const [path, said, lines] = [`uploads/${shelf}`, [], new Map()];
  let [sending, watching, only] = [Promise.resolve(), Promise.resolve(), null];

  function tell(text, isError) {
    said.push({ text, isError });
    say(said.map(({ text }) => text).join(" "), { isError: said.some(({ isError }) => isError) });
  }

  function send(files) {
    const body = new Blob(files);
    if (body.size > MOST_BYTES) {
      const what = files.length > 1 ? `${files[0].name} with the other pages` : files[0].name;
      throw new Error(`${what} is larger than ${MOST_BYTES / 1e6} MB.`);
    }
    const query = files.flatMap(({ name, size }) => [["name", name], ["size", size]]);
    return api(`${path}?${new URLSearchParams(query)}`, "POST", body);
  }

  function showProgress(jobs) {
    for (const [id, line] of lines) if (!jobs.some((job) => job.id === id)) line.remove();
    for (const { id, name, progress } of jobs) {
      if (!lines.has(id)) {
        const cancel = element(
          "button",
          { onclick: () => api(`${path}/${id}`, "DELETE") },
          "Cancel",
        );
        const bar = element("progress", { ariaLabel: name });
        lines.set(id, element("p", {}, bar, element("span", { role: "status" }), cancel));
        $("#jobs").append(lines.get(id));
      }
      lines.get(id).children[1].textContent = `${name}: ${progress}`;
    }
  }

  async function watch() {
    for (let jobs; (jobs = await api(path)).length; await sleep(0.25)) {
      showProgress(jobs.filter(({ is_done }) => !is_done));
      for (const job of jobs.filter(({ is_done }) => is_done)) {
        await api(`${path}/${job.id}`, "DELETE");
        if (job.error || job.remark) tell(job.error || job.remark, Boolean(job.error));
        await onDone(job, job.id === only);
      }
    }
    showProgress([]);
  }
  const goOnWatching = () => watching = watching.then(watch).catch(({ message }) => say(message));

  /** A bad one stops none of the others. */
  function receive(list) {
    const files = [...list].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const groups = group(files);
    say("");
    said.length = 0;
    for (const own of groups) {
      sending = sending.then(async () => {
        const { id } = await send(own);
        only = groups.length === 1 ? id : null;
        goOnWatching();
      }).catch(({ message }) => tell(message, true));
    }
  }

  $("#file").onchange = ({ target }) => {
    receive(target.files);
    target.value = "";
  };
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      event.preventDefault();
      $("#drop").classList.toggle("hovered", name === "dragover");
      if (name === "drop" && !$("main.list").hidden) receive(event.dataTransfer.files);
    });
  }
  addEventListener("hashchange", () => only = null);
  goOnWatching();
  return receive;
}
