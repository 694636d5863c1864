// Adding files, chosen or dropped, and following the server's work on them, also after a reload.

import { api } from "./api.js";
import { $, $$, element, sleep } from "./dom.js";
import { say } from "./message.js";

const MOST_BYTES = 100e6;
const byName = (one, other) => one.name.localeCompare(other.name, "en", { numeric: true });

export class Uploader {
  #path;
  #options;
  #outcomes = []; // what there is to say of the files that were last given
  #lines = new Map(); // of progress, by job
  #sending = Promise.resolve();
  #watching = Promise.resolve();
  #awaited = null; // the job that is all that this page was last given

  /**
   * `onDone` gets a finished job, and whether the user is still waiting for it.
   * `group` divides files, in the order of their names, into those that make one thing each.
   * `query` gives what else the server is to know of files that arrive now.
   */
  constructor(shelf, { onDone, group = (files) => files.map((file) => [file]), query = () => [] }) {
    this.#path = `uploads/${shelf}`;
    this.#options = { onDone, group, query };
    for (const chooser of $$("[type=file]")) {
      chooser.onchange = () => {
        this.receive(chooser.files);
        chooser.value = "";
      };
    }
    for (const name of ["dragover", "dragleave", "drop"]) {
      addEventListener(name, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        $("#drop").classList.toggle("hovered", name === "dragover");
        if (name === "drop") this.receive(event.dataTransfer.files);
      });
    }
    addEventListener("hashchange", () => this.#awaited = null);
    this.#goOnWatching();
  }

  /** A bad file stops none of the others. */
  receive(files) {
    const groups = this.#options.group([...files].sort(byName));
    const query = this.#options.query();
    say("");
    this.#outcomes = [];
    for (const group of groups) {
      this.#sending = this.#sending.then(async () => {
        const { id } = await this.#send(group, query);
        this.#awaited = groups.length === 1 ? id : null;
        this.#goOnWatching();
      }).catch(({ message }) => this.#tell(message, true));
    }
  }

  #send(files, query) {
    const body = new Blob(files);
    if (body.size > MOST_BYTES) {
      const what = files.length > 1 ? `${files[0].name} with the other pages` : files[0].name;
      throw new Error(`${what} is larger than ${MOST_BYTES / 1e6} MB.`);
    }
    const listed = files.flatMap(({ name, size }) => [["name", name], ["size", size]]);
    return api(`${this.#path}?${new URLSearchParams([...listed, ...query])}`, "POST", body);
  }

  #tell(text, isError) {
    this.#outcomes.push({ text, isError });
    const all = this.#outcomes.map(({ text }) => text).join(" ");
    say(all, { isError: this.#outcomes.some(({ isError }) => isError) });
  }

  #goOnWatching() {
    this.#watching = this.#watching.then(() => this.#watch()).catch(({ message }) => say(message));
  }

  async #watch() {
    while (true) {
      const jobs = await api(this.#path);
      this.#showProgress(jobs.filter(({ is_done }) => !is_done));
      if (!jobs.length) return;
      for (const job of jobs.filter(({ is_done }) => is_done)) {
        await this.#forget(job.id);
        if (job.error || job.remark) this.#tell(job.error || job.remark, Boolean(job.error));
        await this.#options.onDone(job, job.id === this.#awaited);
      }
      await sleep(0.25);
    }
  }

  #forget(job) {
    return api(`${this.#path}/${job}`, "DELETE");
  }

  #showProgress(jobs) {
    for (const [id, line] of this.#lines) if (!jobs.some((job) => job.id === id)) line.remove();
    for (const { id, name, progress } of jobs) {
      if (!this.#lines.has(id)) {
        const line = element(
          "p",
          {},
          element("progress", { ariaLabel: name }),
          element("span", { role: "status" }),
          element("button", { onclick: () => this.#forget(id) }, "Cancel"),
        );
        this.#lines.set(id, $("#jobs").appendChild(line));
      }
      this.#lines.get(id).querySelector("span").textContent = `${name}: ${progress}`;
    }
  }
}
