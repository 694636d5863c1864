// The tools for correcting notes, and stepping through the doubts.

import { $, element } from "./dom.js";
import { goToBar } from "./score.js";
import { barName, edit, on, session } from "./session.js";

const value = (base) => () => ({ kind: "value", base });
const accidental = (alter) => () => ({ kind: "accidental", alter });
const move = (steps) => () => ({ kind: "move", steps });
const add = (where, rest = false) => () => ({ kind: "add", where, rest });
// Groups of [label, name, key, the edit for a note].
const TOOLS = [
  [["↑", "Up a step", "ArrowUp", move(1)], ["↓", "Down a step", "ArrowDown", move(-1)], [
    "8↑",
    "Up an octave",
    "o",
    move(7),
  ], ["8↓", "Down an octave", "l", move(-7)]],
  [
    ["♯", "Sharp", "+", accidental(1)],
    ["♭", "Flat", "-", accidental(-1)],
    ["♮", "Natural", "=", accidental(0)],
    ["♯♯", "Double sharp", "x", accidental(2)],
    ["♭♭", "Double flat", "b", accidental(-2)],
    ["none", "No accidental", "0", accidental(null)],
  ],
  [
    ["1", "Whole note", "7", value("4")],
    ["½", "Half note", "6", value("2")],
    ["¼", "Quarter note", "5", value("1")],
    ["⅛", "Eighth note", "4", value("1/2")],
    ["16", "Sixteenth note", "3", value("1/4")],
    ["32", "Thirty-second note", "2", value("1/8")],
    ["dot", "Dots", ".", ({ dots }) => ({ kind: "value", dots: (dots + 1) % 3 })],
    ["triplet", "Triplet", "t", ({ triplet }) => ({ kind: "value", triplet: !triplet })],
  ],
  [
    ["+before", "Add a note before", "i", add("before")],
    ["+after", "Add a note after", "a", add("after")],
    ["+chord", "Add a note to the chord", "c", add("above")],
    ["+rest", "Add a rest after", "r", add("after", true)],
    ["delete", "Delete", "Delete", () => ({ kind: "delete" })],
  ],
];

const change = (make) => session.note && edit({ ...make(session.note), note: session.note.id });
const complaint = ({ problem, doubt }) => problem || doubt;

function goToDoubt(by) {
  const doubtful = session.piece.measures.flatMap((measure, index) =>
    complaint(measure) ? [index + 1] : []
  );
  if (by < 0) doubtful.reverse();
  if (doubtful.length) {
    goToBar(doubtful.find((measure) => (measure - session.measure) * by > 0) ?? doubtful[0]);
  }
  $("#score").focus();
}

async function settleDoubt() {
  if ($("#checked").disabled) return;
  await edit({ kind: "checked", measure: session.measure });
  goToDoubt(1);
}

function show() {
  const { piece: { measures, notices }, note } = session;
  const [measure, count] = [measures[session.measure - 1], measures.filter(complaint).length];
  const overview = [count ? `Bars to check: ${count}.` : "No doubts.", ...notices].join(" ");
  $("#doubt").textContent = measure && complaint(measure)
    ? `Bar ${barName(session.measure)}: ${complaint(measure)}.`
    : overview;
  $("#previous-doubt").disabled = $("#next-doubt").disabled = !count;
  $("#checked").disabled = !measure?.doubt;
  $("#note-tools").disabled = !note;
  [$("#voice").value, $("#clef").value] = [note?.voice ?? "", ""];
  [$("#key").value, $("#metre").value] = [measure?.sharps ?? "", measure?.metre ?? ""];
}

for (const group of TOOLS) {
  const buttons = group.map(([label, name, key, make]) =>
    element("button", {
      ariaLabel: name,
      title: `${name} (key: ${key})`,
      onclick: () => change(make),
    }, label)
  );
  $("#note-buttons").append(element("span", {}, ...buttons));
}
for (let voice = 1; voice <= 8; voice++) $("#voice").add(new Option(voice));
for (const clef of ["", "treble", "bass", "alto", "tenor", "treble-8"]) {
  $("#clef").add(new Option(clef || "change to", clef));
}
for (let sharps = -7; sharps <= 7; sharps++) {
  $("#key").add(
    new Option(sharps ? `${Math.abs(sharps)} ${sharps > 0 ? "♯" : "♭"}` : "none", sharps),
  );
}

$("#voice").onchange = ({ target }) =>
  change(() => ({ kind: "voice", voice: Number(target.value) }));
$("#clef").onchange = ({ target }) =>
  target.value && change(() => ({ kind: "sign", clef: target.value }));
$("#key").onchange = ({ target }) => change(() => ({ kind: "sign", sharps: Number(target.value) }));
$("#metre").onchange = ({ target }) => change(() => ({ kind: "sign", metre: target.value }));
$("#previous-doubt").onclick = () => goToDoubt(-1);
$("#next-doubt").onclick = () => goToDoubt(1);
$("#checked").onclick = settleDoubt;

$("#score").addEventListener("keydown", (event) => {
  const tool = TOOLS.flat().find(([, , key]) => key === event.key.replace("Backspace", "Delete"));
  const action = tool
    ? () => change(tool[3])
    : { n: () => goToDoubt(1), p: () => goToDoubt(-1), Enter: settleDoubt }[event.key];
  if (session.mode !== "correct" || event.ctrlKey || event.metaKey || event.altKey || !action) {
    return;
  }
  event.preventDefault();
  action();
});

on("piece", show);
on("selection", show);
