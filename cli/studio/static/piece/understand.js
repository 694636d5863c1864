// The form's timeline, and correcting keys, numerals and phrase ends.

import { $, $$, element } from "../shared/dom.js";
import { goToBar } from "./moving.js";
import { barName, edit, inTurn, on, session } from "./session.js";

const TINTS = ["#cfe0f1", "#f6dcb8", "#d3e8cf", "#ecd0dc", "#dcd6ee", "#e9e6bf"];
const TONICS = "Cb Gb Db Ab Eb Bb F C G D A E B F# C# G# D# A#".split(" ");
const KEYS = [
  ...TONICS.slice(0, -3).map((tonic) => `${tonic} major`),
  ...TONICS.slice(3).map((tonic) => `${tonic} minor`),
];

// By measure: the box as the user left it, while the answer to that is still to come.
const awaitedEnds = new Map();

const withSigns = (key) => key.replace("#", "♯").replace(/(?<=[A-G])b/, "♭");

function sectionButton({ start, end, label, role }) {
  const onclick = () => inTurn(() => goToBar(start));
  const button = element("button", { onclick }, `${label} ${role}`);
  button.title = `Section ${label}, bars ${barName(start)} to ${barName(end)}`;
  Object.assign(button.style, {
    flex: `${end - start + 1} 1 0`,
    background: TINTS[(label.charCodeAt(0) - 65) % TINTS.length],
  });
  return button;
}

function chordFields({ onset, numeral, key }, index) {
  const { measure } = session;
  const saving = (kind) => ({ target }) => {
    const text = target.value;
    target.ariaInvalid = "false";
    inTurn(() => edit({ kind, measure, onset, text })).catch((error) => {
      target.ariaInvalid = "true";
      throw error;
    });
  };
  const keys = element("select", {
    ariaLabel: `Key of chord ${index + 1}`,
    onchange: saving("key"),
  });
  keys.title = "The key from here to the next change";
  keys.append(
    ...[...new Set([...KEYS, key])].map((name) =>
      new Option(withSigns(name), name, false, name === key)
    ),
  );
  const properties = { ariaLabel: `Numeral ${index + 1}`, value: numeral, maxLength: 24, size: 7 };
  const field = element("input", { ...properties, onchange: saving("numeral") });
  return element("span", { className: "fields" }, keys, field);
}

function showChords(chords) {
  // Fields that still hold are left alone, since the user may be typing in one.
  const shown = JSON.stringify([session.piece.id, session.measure, chords]);
  if ($("#numerals").dataset.shown === shown) return;
  const focused = $$("#numerals :is(input, select)").indexOf(document.activeElement);
  const isSameBar = $("#numerals").dataset.measure === String(session.measure);
  Object.assign($("#numerals").dataset, { shown, measure: session.measure });
  $("#numerals").replaceChildren(...chords.map(chordFields));
  if (isSameBar) $$("#numerals :is(input, select)")[focused]?.focus();
}

function showFields(areShown) {
  for (const line of $$("[data-needs-analysis]")) line.hidden = !areShown;
}

function showBar() {
  const { measure, analysis, mode } = session;
  if (mode !== "understand") return;
  showFields(Boolean(analysis));
  if (!analysis) return;
  const end = analysis.boundaries.find(({ after }) => after === measure);
  const own = analysis.harmony.filter((chord) => chord.measure === measure);
  const held = analysis.harmony.findLast((chord) => chord.measure < measure);
  showChords(held && own[0]?.onset !== "0" ? [{ ...held, onset: "0" }, ...own] : own);
  $("#bar-name").textContent = measure ? `Bar ${barName(measure)}` : "Select a bar to correct it.";
  const checked = awaitedEnds.get(measure)?.checked ?? Boolean(end);
  Object.assign($("#ends-phrase"), { checked, disabled: !measure });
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

$("#ends-phrase").onchange = ({ target: { checked } }) => {
  const { measure } = session;
  const asked = { checked };
  awaitedEnds.set(measure, asked);
  inTurn(() =>
    edit({ kind: "boundary", [checked ? "add" : "remove"]: measure }).finally(() => {
      if (awaitedEnds.get(measure) === asked) awaitedEnds.delete(measure);
      showBar();
    })
  );
};
$("#earlier").onclick = () => inTurn(() => moveBoundary(-1));
$("#later").onclick = () => inTurn(() => moveBoundary(1));

on("mode", () => {
  $("#summary").textContent = "Analysing…";
  $("#timeline").replaceChildren();
  showFields(false);
});
on("piece", () => {
  const { analysis, whyNoAnalysis } = session;
  $("#summary").textContent = analysis?.summary ??
    `This piece cannot be analysed. ${whyNoAnalysis}`;
  $("#timeline").replaceChildren(...(analysis?.sections ?? []).map(sectionButton));
});
on("selection", showBar);
