// The Practise step: following a MIDI keyboard, and playing the other parts in its time.

import { api } from "../shared/api.js";
import { $ } from "../shared/dom.js";
import { say } from "../shared/message.js";
import { saveFile } from "./exports.js";
import { Keyboard } from "./keyboard.js";
import { linesIn, showLines } from "./lines.js";
import { addMistakes, showMistakes } from "./mistakes.js";
import { stop as stopPlaying, whatPlays } from "./player.js";
import { pageTime, sampleOf, Sound } from "./sampler.js";
import { ask, barName, moveCursor, on, selectedRange, session } from "./session.js";

const BEFORE_AN_INTRODUCTION = 1.5; // seconds, for the hands to get to the keys
let run = null; // the time through that is going on

function tell(text) {
  $("#practice-status").textContent = text;
}

class Run {
  path = ""; // on the server, once it is ready
  #keyboard = null;
  #unsent = [];
  #sending = Promise.resolve();
  #sounds = []; // of the accompaniment
  #invitation = "";

  async start(setup, isHeard) {
    tell("Getting ready…");
    const invite = (names) => this.#invite(names, setup.first);
    this.#keyboard = await Keyboard.open((key) => this.#press(key), invite);
    if (run !== this) return this.#keyboard.close();
    const { name, samples } = await ask("practice", "POST", setup);
    for (const [program, midi] of samples) await sampleOf(program, midi);
    if (isHeard) await this.#keyboard.makeHeard();
    const time = pageTime() + BEFORE_AN_INTRODUCTION;
    const introduction = await api(`practice/${name}/introduction`, "POST", { time });
    if (run !== this) return;
    this.path = `practice/${name}`;
    this.#accompany(introduction);
    moveCursor({ measure: setup.first, onset: 0 });
    tell(this.#invitation);
  }

  /** Resolves once every key has been heard. */
  end() {
    this.#keyboard?.close();
    for (const sound of this.#sounds) sound.release();
    return this.#sending;
  }

  #invite(names, first) {
    this.#invitation = names.length
      ? `Listening to ${names.join(" and ")}. Play from bar ${barName(first)}.`
      : "No MIDI keyboard is plugged in. It is heard as soon as it is.";
    if (this.path) tell(this.#invitation);
  }

  /** Keys go in order; those that come while one is on its way go together. */
  #press(key) {
    if (!this.path) return;
    this.#unsent.push(key);
    this.#sending = this.#sending.then(() => this.#send()).catch(({ message }) => {
      if (run === this) abandon();
      say(message);
    });
  }

  async #send() {
    if (!this.#unsent.length) return;
    const answer = await api(`${this.path}/keys`, "POST", this.#unsent.splice(0));
    if (run !== this) return;
    if (answer.accompaniment) this.#accompany(answer.accompaniment);
    addMistakes(answer.mistakes);
    if (!answer.place) return;
    moveCursor(answer.place);
    tell(`Bar ${barName(answer.place.measure)}, at ${answer.place.tempo} quarters a minute.`);
  }

  /** In place of what was planned and has not begun. */
  #accompany(notes) {
    const now = pageTime();
    for (const sound of this.#sounds) if (sound.start > now) sound.release();
    const ringing = this.#sounds.filter(({ start, end }) => start <= now && now < end);
    this.#sounds = [...ringing, ...notes.map((note) => new Sound(note))];
  }
}

function setRun(next) {
  run = next;
  $("#listen").textContent = run ? "Finish" : "Start";
  $("#practice-setup").disabled = Boolean(run);
  $("#marked").hidden = true;
}

async function start() {
  const played = linesIn($("#played"));
  if (!played.length) throw new Error("Tick what you play.");
  say("");
  stopPlaying();
  showMistakes([]);
  const own = new Run();
  setRun(own);
  const first = selectedRange()[0] || 1;
  const setup = { played, first, is_accompanied: $("#accompanied").checked };
  await own.start(setup, $("#keys-heard").checked).catch((error) => {
    if (run !== own) return;
    abandon();
    throw error;
  });
}

function abandon() {
  const ended = run?.end();
  if (run) moveCursor(null);
  setRun(null);
  tell("");
  return ended;
}

async function finish() {
  const { path } = run;
  const { piece } = session;
  await abandon();
  if (!path) return;
  const review = await api(`${path}/review`).catch(({ message }) => ({ summary: message }));
  if (run || session.piece !== piece) return;
  const colours = review.mistakes?.length ? " Red notes were wrong, and blue ones missed." : "";
  tell(review.summary + colours);
  showMistakes(review.mistakes ?? []);
  $("#marked").hidden = !review.mistakes;
  $("#marked").onclick = () => saveFile("marked score", `${path}/marked`);
}

$("#listen").onclick = () => run ? finish() : start();

for (const change of ["closed", "mode", "piece"]) {
  on(change, () => {
    abandon();
    showMistakes([]);
  });
}
on("opened", () => $("#played").replaceChildren());
on("piece", () => session.mode === "practise" && showLines($("#played")));
on("transport", () => whatPlays() && run && finish());
