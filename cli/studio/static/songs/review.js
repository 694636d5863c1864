// Reviewing one recording. Every change is saved at once, in the order in which it was made.

import { api, request } from "../shared/api.js";
import { $, element, reveal, row } from "../shared/dom.js";
import { isComposing, onKeys } from "../shared/keys.js";
import { say } from "../shared/message.js";
import { Waveform } from "./waveform.js";

const CLOSEST = 0.2; // seconds between two boundaries
const waveform = new Waveform($("#wave"), move, pick);
const { wave } = waveform;
let recording = null;
let sections = [];
let chosen = 0; // the index of a section
let seconds = 0; // that the recording lasts
let earlier = []; // states of the review, to undo
let undone = []; // and to redo
let saving = Promise.resolve();
let unsent = null; // the latest state, while it waits for a save to end
let typingIn = null;
let visit = 0; // a recording that has loaded for an earlier one is dropped

export async function openReview(id) {
  const mine = ++visit;
  const opened = await api(`recordings/${id}`);
  const sound = await (await request(`recordings/${id}/sound`)).blob();
  if (mine !== visit) return;
  seconds = opened.automatic.at(-1).end;
  await wave.loadBlob(sound, [opened.peaks], seconds);
  if (mine !== visit) return;
  recording = opened;
  sections = structuredClone(opened.review ?? opened.automatic);
  chosen = 0;
  earlier = [];
  undone = [];
  document.title = $("#title").textContent = opened.name;
  $("#reviewed").checked = opened.is_reviewed;
  $("#saved").textContent = "";
  show();
  $("#wave").focus();
}

export function closeReview() {
  visit++;
  recording = null;
  wave.pause();
  for (const part of ["#title", "#sections"]) $(part).replaceChildren();
  return saving;
}

const send = ({ id, revision }, review) =>
  api(`recordings/${id}/review`, "PUT", { ...review, revision });

/** One request at a time. Of the changes made meanwhile, the latest state is all that is sent. */
function save() {
  const own = recording;
  const review = { sections: structuredClone(sections), is_reviewed: $("#reviewed").checked };
  const mine = unsent = { own, review };
  $("#saved").textContent = "Saving";
  const saved = saving.then(async () => {
    if (unsent !== mine) return;
    unsent = null;
    Object.assign(own, await send(own, mine.review));
    if (saving === settled) {
      $("#saved").textContent = $("#sections [aria-invalid=true]") ? "Not saved" : "Saved";
    }
  });
  const settled = saving = saved.catch(() => $("#saved").textContent = "Not saved");
  return saved.catch(async (error) => {
    if (error.status === 409 && recording === own) await openReview(own.id);
    throw error;
  });
}

function remember(isReviewed = $("#reviewed").checked) {
  earlier.push({ sections: structuredClone(sections), isReviewed });
  undone = [];
  say("");
}

function change(edit) {
  remember();
  edit();
  show();
  save();
}

/** Each key is saved, and all that is typed in one visit to a field is undone at once. */
function type(index, field) {
  field.ariaInvalid = String(!field.checkValidity());
  if (!field.checkValidity()) return void ($("#saved").textContent = "Not saved");
  if (typingIn !== field) remember();
  typingIn = field;
  sections[index][field.name] = field.name === "label" ? field.value : field.valueAsNumber;
  sections[index].is_automatic &&= field.name === "label";
  highlight();
  save();
}

/** A number that was refused gives way to the one that is saved. */
function leave(index, field) {
  typingIn = null;
  if (field.ariaInvalid !== "true") return;
  Object.assign(field, { value: sections[index][field.name], ariaInvalid: "false" });
  say(`The ${field.name} runs from -1 to 1, so it stays at ${field.value}.`);
  save();
}

function move(index, time) {
  if (!index) return;
  const latest = (sections[index + 1]?.start ?? seconds) - CLOSEST;
  const start = Math.min(Math.max(time, sections[index - 1].start + CLOSEST), latest);
  chosen = index;
  change(() => sections[index].start = Math.round(start * 100) / 100);
}

function choose(index) {
  chosen = Math.min(Math.max(index, 0), sections.length - 1);
  wave.setTime(sections[chosen].start);
  highlight();
}

/** The boundary that was clicked, or else the one that starts the section there. */
function pick(time, reach) {
  if (!recording) return;
  const away = ({ start }) => Math.abs(start - time);
  const nearest = sections.reduce((best, other) => away(other) < away(best) ? other : best);
  chosen = away(nearest) < reach
    ? sections.indexOf(nearest)
    : sections.findLastIndex(({ start }) => start <= time);
  highlight();
}

function whyItStarts(index) {
  if (!index) return "";
  const found = recording.automatic.find(({ start }) => start === sections[index].start);
  if (!found) return "your boundary";
  if (found.is_inserted) return "inserted, as the section was too long";
  return `${Math.round(100 * found.confidence)}%: ${found.reasons.slice(0, 3).join(", ")}`;
}

function highlight() {
  waveform.mark(sections, recording.automatic, chosen);
  [...$("#sections").rows].forEach((tr, index) => {
    const notes = [whyItStarts(index), sections[index].is_automatic && "feeling automatic"];
    tr.ariaCurrent = String(index === chosen);
    tr.lastChild.textContent = notes.filter(Boolean).join(" · ");
  });
  reveal($("#sections").rows[chosen]);
  const start = sections[chosen].start.toFixed(1);
  $("#position").textContent = `Section ${chosen + 1} starts at ${start} s`;
}

/** It is rounded first, or 59.96 would read 0:60.0. */
function asClock(time) {
  const rounded = Number(time.toFixed(1));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(1).padStart(4, "0")}`;
}

function show() {
  const field = (index, name, properties) =>
    element("input", {
      name,
      value: sections[index][name],
      ariaLabel: `${name} of section ${index + 1}`,
      onfocus: () => choose(index),
      oninput: ({ target }) => type(index, target),
      onblur: ({ target }) => leave(index, target),
      ...properties,
    });
  const feeling = { type: "number", min: -1, max: 1, step: "any", required: true };
  $("#sections").replaceChildren(...sections.map(({ start }, index) =>
    row(
      asClock(start),
      field(index, "label", { maxLength: 200 }),
      ["Valence", field(index, "valence", feeling)],
      ["Arousal", field(index, "arousal", feeling)],
      "",
    )
  ));
  highlight();
}

function add() {
  const start = Math.round(wave.getCurrentTime() * 100) / 100;
  if ([...sections.map((s) => s.start), seconds].some((t) => Math.abs(t - start) < CLOSEST)) {
    throw new Error("There is a boundary here already. Play or seek to where the new one goes.");
  }
  chosen = sections.findLastIndex((section) => section.start < start) + 1;
  change(() => sections.splice(chosen, 0, { ...sections[chosen - 1], start }));
}

/** Back to the last state `from` one list, while the present one goes `to` the other. */
function restore(from, to) {
  if (!from.length) return;
  to.push({ sections, isReviewed: $("#reviewed").checked });
  ({ sections, isReviewed: $("#reviewed").checked } = from.pop());
  chosen = Math.min(chosen, sections.length - 1);
  show();
  save();
}

const edit = (name) => $(`#sections [aria-current="true"] [name="${name}"]`).select();
const nudge = (by) => (event) =>
  move(chosen, sections[chosen].start + by * (event.shiftKey ? 1 : 0.1));
// Key -> what it does, and the name of its button if it has one.
const ACTIONS = {
  " ": [() => wave.playPause(), "Play or pause"],
  enter: [() => waveform.playAcross(sections[chosen].start), "Play across the boundary"],
  a: [add, "Add a boundary here"],
  delete: [() => chosen && change(() => sections.splice(chosen--, 1)), "Delete the boundary"],
  z: [() => restore(earlier, undone), "Undo"],
  "ctrl+z": [() => restore(earlier, undone)],
  "ctrl+shift+z": [() => restore(undone, earlier)],
  arrowup: [() => choose(chosen - 1)],
  arrowdown: [() => choose(chosen + 1)],
  arrowleft: [nudge(-1)],
  arrowright: [nudge(1)],
  j: [() => wave.skip(-1)],
  k: [() => wave.skip(1)],
  l: [() => edit("label")],
  v: [() => edit("valence")],
  r: [() => $("#reviewed").click()],
  n: [() => $("#next").click()],
};

const act = (action) => recording && Promise.resolve().then(action);
for (const [key, [action, name]] of Object.entries(ACTIONS).filter(([, [, name]]) => name)) {
  const title = `Key: ${key.trim() || "space"}`;
  $("#actions").append(element("button", { title, onclick: () => act(action) }, name));
}
onKeys((key) => recording && ACTIONS[key.toLowerCase()]?.[0]);
$("#sections").onkeydown = (event) => {
  if (isComposing(event) || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  $("#wave").focus();
};
$("#reviewed").onchange = ({ target }) => {
  if (!recording) return;
  remember(!target.checked);
  save();
};
$("#sections").onclick = ({ target }) => {
  if (target.matches("input") || !target.closest("tr")) return;
  choose(target.closest("tr").sectionRowIndex);
  $("#wave").focus();
};
addEventListener("pagehide", () => {
  if (unsent) send(unsent.own, { ...unsent.review, overtakes: true });
  unsent = null;
});
