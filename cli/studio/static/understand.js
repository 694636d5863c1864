// The form's timeline, and correcting numerals and phrase ends.

import { $, element } from "./dom.js";
import { goToBar } from "./score.js";
import { ask, barName, edit, on, session } from "./session.js";

const TINTS = ["#cfe0f1", "#f6dcb8", "#d3e8cf", "#ecd0dc", "#dcd6ee", "#e9e6bf"];
let analysis = null;

function sectionButton({ start, end, label, role }) {
  const button = element("button", { onclick: () => goToBar(start) }, `${label} ${role}`);
  button.title = `Section ${label}, bars ${barName(start)} to ${barName(end)}`;
  Object.assign(button.style, {
    flex: `${end - start + 1} 1 0`,
    background: TINTS[(label.charCodeAt(0) - 65) % TINTS.length],
  });
  return button;
}

function numeralField({ onset, numeral, key }, index) {
  const measure = session.measure;
  const onchange = ({ target }) =>
    edit({ kind: "numeral", measure, onset, text: target.value.trim() });
  return element(
    "label",
    {},
    `Chord ${index + 1} (${key}) `,
    element("input", { value: numeral, maxLength: 24, onchange }),
  );
}

function showBar() {
  if (!analysis || session.mode !== "understand") return;
  const { measure } = session;
  const end = analysis.boundaries.find(({ after }) => after === measure);
  const own = analysis.harmony.filter((chord) => chord.measure === measure);
  const held = analysis.harmony.findLast((chord) => chord.measure < measure);
  const chords = held && own[0]?.onset !== "0" ? [{ ...held, onset: "0" }, ...own] : own;
  const focused = [...$("#numerals").querySelectorAll("input")].indexOf(document.activeElement);
  $("#bar-name").textContent = measure ? `Bar ${barName(measure)}` : "Select a bar to correct it.";
  // Fields that still hold are left alone, since the user may be typing in one.
  const shown = JSON.stringify([session.piece.id, measure, chords]);
  if ($("#numerals").dataset.shown !== shown) {
    $("#numerals").dataset.shown = shown;
    $("#numerals").replaceChildren(...chords.map(numeralField));
    $("#numerals").querySelectorAll("input")[focused]?.focus();
  }
  Object.assign($("#ends-phrase"), { checked: Boolean(end), disabled: !measure });
  $("#earlier").disabled = !end || measure === 1;
  $("#later").disabled = !end || measure === session.piece.measures.length;
  $("#reasons").textContent = end
    ? [`${Math.round(100 * end.probability)}%`, ...end.reasons].join(" · ")
    : "";
}

async function moveBoundary(by) {
  await edit({ kind: "boundary", remove: session.measure, add: session.measure + by });
  await goToBar(session.measure + by);
}

$("#ends-phrase").onchange = ({ target }) =>
  edit({ kind: "boundary", [target.checked ? "add" : "remove"]: session.measure });
$("#earlier").onclick = () => moveBoundary(-1);
$("#later").onclick = () => moveBoundary(1);

on("piece", async () => {
  if (session.mode !== "understand") return;
  const { piece } = session;
  const answer = await ask("analysis");
  if (session.unsaved || session.piece !== piece) return; // a newer one is on its way
  analysis = answer;
  $("#summary").textContent = analysis.summary;
  $("#timeline").replaceChildren(...analysis.sections.map(sectionButton));
  showBar();
});
on("chosen", showBar);
