// Going through the doubts: a bar shown large, and the other ways to read it.

import { $, element } from "../shared/dom.js";
import { nearestNote, showEngraving, zoomTo } from "./engraving.js";
import { onKeys } from "../shared/keys.js";
import { goToBar } from "./moving.js";
import { cuttingsOf, revealInScan } from "./scan.js";
import { ask, barAt, barName, edit, inTurn, on, select, session } from "./session.js";
import { notesOf } from "./stretches.js";

const KEYS = ["q", "w", "e"];
const complaint = (bar) => [bar?.problem, bar?.doubt].filter(Boolean).join("; ");
let shown = { name: "", readings: [] };

async function goToDoubt(by) {
  const doubtful = session.piece.measures.flatMap((bar, index) =>
    complaint(bar) ? [index + 1] : []
  );
  if (by < 0) doubtful.reverse();
  const next = doubtful.find((measure) => (measure - session.measure) * by > 0) ?? doubtful[0];
  if (next) await goToBar(next);
}

async function settle(change) {
  const { measure } = session;
  if (!complaint(barAt(measure))) return;
  await edit({ ...change, measure });
  if (!complaint(barAt(measure))) await goToDoubt(1);
}

/** Only one that is on show can be chosen. */
function choose(index) {
  const reading = shown.readings[index];
  return reading && settle({ kind: "reading", edit: reading.edit });
}

const drawingIn = (container, id) => container.querySelector(`[data-id="${CSS.escape(id)}"]`);
const inCloseUp = (note) => note && drawingIn($("#as-read"), note.id);

/** Its notes have the ids of those in the score, which must stay the only ones. */
function picture(container, svg, changed = "") {
  showEngraving(container, svg);
  for (const drawn of container.querySelectorAll("g.measure, g.measure [id]")) {
    drawn.dataset.id = drawn.id;
    drawn.removeAttribute("id");
  }
  drawingIn(container, changed)?.classList.add("chosen");
  return container;
}

function markInCloseUp() {
  $("#as-read g.chosen")?.classList.remove("chosen");
  inCloseUp(session.note)?.classList.add("chosen");
}

function readingButton({ svg, words, edit: { note } }, index) {
  return element(
    "button",
    { onclick: () => inTurn(() => choose(index)) },
    picture(element("span", { className: "picture" }), svg, note),
    element("span", {}, element("kbd", {}, KEYS[index].toUpperCase()), ` ${words}`),
  );
}

/** Each shows no more than the staff on which it differs. */
function showReadings(readings) {
  const buttons = readings.map(readingButton);
  const staves = [...$("#as-read").querySelectorAll("g.staff")];
  $("#readings").replaceChildren(...buttons);
  readings.forEach(({ edit: { note } }, index) => {
    const place = staves.indexOf(inCloseUp({ id: note })?.closest("g.staff"));
    const staff = buttons[index].querySelectorAll("g.staff")[place];
    for (const aside of buttons[index].querySelectorAll("g:is(.verse, .mNum, .grpSym)")) {
      aside.remove();
    }
    if (staff) zoomTo(staff);
  });
}

async function showBar() {
  const { measure, piece, mode } = session;
  const isDoubted = mode === "correct" && complaint(barAt(measure));
  const name = isDoubted ? [piece.id, piece.revision, measure].join() : "";
  $("#close-up").hidden = !name;
  if (name === shown.name) return markInCloseUp();
  const mine = shown = { name, readings: [] };
  $("#readings").replaceChildren();
  $("#as-read").replaceChildren();
  if (!name) return;
  $("#as-printed").replaceChildren(...cuttingsOf(measure));
  revealInScan();
  const { svg, readings } = await ask(`doubts/${measure}`);
  if (shown !== mine) return;
  mine.readings = readings;
  picture($("#as-read"), svg);
  zoomTo($("#as-read g.measure"));
  markInCloseUp();
  showReadings(readings);
}

function show() {
  const { piece: { measures, notices }, measure } = session;
  const own = complaint(barAt(measure));
  const count = measures.filter(complaint).length;
  const overview = count ? `${count} ${count > 1 ? "bars" : "bar"} to check.` : "No doubts.";
  $("#doubt").textContent = own ? `Bar ${barName(measure)}: ${own}.` : overview;
  $("#doubt").classList.toggle("open", count > 0);
  $("#previous-doubt").disabled = $("#next-doubt").disabled = !count;
  $("#checked").disabled = !own;
  $("#notices").textContent = own ? "" : notices.join(" ");
  showBar();
}

const COMMANDS = {
  p: () => goToDoubt(-1),
  n: () => goToDoubt(1),
  Enter: () => settle({ kind: "checked" }),
  ...Object.fromEntries(KEYS.map((key, index) => [key, () => choose(index)])),
};
$("#previous-doubt").onclick = () => inTurn(COMMANDS.p);
$("#next-doubt").onclick = () => inTurn(COMMANDS.n);
$("#as-read").onclick = (event) =>
  inTurn(async () => {
    const { measure } = session;
    select(measure, nearestNote(await notesOf(measure), inCloseUp, event));
  });
$("#checked").onclick = () => inTurn(COMMANDS.Enter);
onKeys((key) =>
  session.piece && session.mode === "correct" && COMMANDS[key] && (() => inTurn(COMMANDS[key]))
);
on("selection", show);
