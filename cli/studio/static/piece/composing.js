// Asking for new music: going on from a bar, rewriting some, or accompanying a tune.

import { $, $$, press } from "../shared/dom.js";
import { goToBar } from "./moving.js";
import { barName, inTurn, on, selectedRange, session } from "./session.js";
import { compose } from "./takes.js";

const LAST_BARS = 4; // that are rewritten if none is selected
const form = $("#new-music");
let task = "continue";
let revisionShown = null;
let placeBeforeClick = "";

function chooseTask(name) {
  press("task", task = name);
  for (const field of $$("#new-music [data-tasks]")) {
    field.hidden = !field.dataset.tasks.includes(task);
  }
}

function offerPlace(measure, remark) {
  const options = [...form.after.options];
  if (options.some(({ value }) => Number(value) === measure)) return;
  form.after.add(
    new Option(`bar ${barName(measure)}${remark}`, measure),
    options.find(({ value }) => value > measure),
  );
}

function offerPlaces() {
  const { piece: { measures }, analysis } = session;
  const usual = analysis?.last_boundary ?? measures.length;
  form.after.replaceChildren();
  offerPlace(measures.length, ", the end");
  for (const { after } of [...(analysis?.boundaries ?? []), { after: usual }]) {
    offerPlace(after, ", a phrase end");
  }
  form.after.value = placeBeforeClick = usual;
  for (const menu of [form.first, form.last]) {
    menu.replaceChildren(...measures.map(({ number }, index) => new Option(number, index + 1)));
  }
}

function offerPlayers() {
  const { parts } = session.piece;
  const chosen = form.whose.value;
  const options = [new Option("everything", "")];
  if (parts.some(({ staves }) => staves > 1) || parts.length === 2) {
    options.push(...["left", "right"].map((hand) => new Option(`${hand} hand`, hand)));
  }
  if (parts.length > 1) {
    options.push(...parts.map(({ name }, i) => new Option(name || `part ${i + 1}`, i + 1)));
  }
  form.whose.replaceChildren(...options);
  form.whose.value = options.some(({ value }) => value === chosen) ? chosen : "";
}

function showRange() {
  const [first, last] = selectedRange();
  const total = session.piece.measures.length;
  form.first.value = first || Math.max(total - LAST_BARS + 1, 1);
  form.last.value = last || total;
  $("#reference").textContent = first < last
    ? `In the manner of bars ${barName(first)} to ${barName(last)}.`
    : "";
}

function request() {
  const [first, last] = selectedRange();
  const whose = form.whose.value;
  const asked = { task };
  for (const field of $$("#new-music [data-asks]")) {
    if (field.value && !field.closest("[hidden]")) asked[field.name] = field.value;
  }
  if (task === "continue" && first < last) asked.reference = [first, last];
  if (task === "rewrite") {
    asked.span = [form.first.value, form.last.value].map(Number).sort((a, b) => a - b);
    if (whose) asked[Number(whose) ? "part" : "hand"] = whose;
  }
  return asked;
}

for (const menu of $$("#new-music [data-values]")) {
  const values = menu.dataset.values.split(" ").map((value) => new Option(value));
  menu.append(new Option(menu.dataset.usual ?? "as it is", ""), ...values);
}
for (const button of $$("button[data-task]")) {
  button.onclick = () => chooseTask(button.dataset.task);
}
form.after.onchange = () => placeBeforeClick = form.after.value;
form.first.onchange = form.last.onchange = ({ target }) => {
  let [first, last] = [Number(form.first.value), Number(form.last.value)];
  if (first > last) first = last = Number(target.value);
  inTurn(async () => {
    await goToBar(first);
    await goToBar(last, true);
  });
};
form.onsubmit = (event) => {
  event.preventDefault();
  inTurn(() => void compose(request()));
};
chooseTask(task);

on("opened", () => {
  form.reset();
  revisionShown = null;
});
// They have been obeyed, and "slower" must not slow the same bars again.
on("accepted", () => form.prompt.value = form.chords.value = "");
on("piece", () => {
  const { revision } = session.piece;
  if (session.mode !== "continue" || revision === revisionShown) return;
  revisionShown = revision;
  offerPlaces();
  offerPlayers();
  showRange();
});
on("selection", () => session.mode === "continue" && showRange());
on("chosen", () => {
  const [first, last] = selectedRange();
  if (session.mode !== "continue" || !last) return;
  // A range starts with a click on one bar, which then was not meant as the place to go on from.
  if (first < last) return form.after.value = placeBeforeClick;
  placeBeforeClick = form.after.value;
  offerPlace(last, "");
  form.after.value = last;
});
