// Asking for a continuation.

import { $, $$ } from "./dom.js";
import { ask, barName, on, selectedRange, session } from "./session.js";
import { showTakes } from "./takes.js";

const form = $("#wish");

function offerPlace(measure, remark) {
  const options = [...form.after.options];
  if (options.some(({ value }) => Number(value) === measure)) return;
  form.after.add(
    new Option(`bar ${barName(measure)}${remark}`, measure),
    options.find(({ value }) => value > measure),
  );
}

async function compose(redo = null) {
  const [first, last] = selectedRange();
  const wish = {
    revision: session.piece.revision,
    after: Number(form.after.value),
    redo,
    reference: first < last ? [first, last] : null,
  };
  for (const name of ["bars", "similarity", "energy", "density", "mood", "prompt"]) {
    wish[name] = form[name].value || undefined;
  }
  $("#wish-status").textContent = "Composing…";
  form.ariaBusy = "true";
  try {
    const { notices } = await ask("takes", "POST", wish);
    $("#wish-status").textContent = notices.join(" ");
    await showTakes();
  } catch (error) {
    $("#wish-status").textContent = "";
    throw error;
  } finally {
    form.ariaBusy = "false";
  }
}

for (const menu of $$("#wish [data-values]")) {
  menu.append(
    new Option("default", ""),
    ...menu.dataset.values.split(" ").map((value) => new Option(value)),
  );
}
form.onsubmit = (event) => {
  event.preventDefault();
  if (form.ariaBusy !== "true") compose();
};
$("#regenerate").onclick = () => form.ariaBusy !== "true" && compose(Number(form.redo.value));

on("piece", async () => {
  if (session.mode !== "continue") return;
  form.after.replaceChildren();
  offerPlace(session.piece.measures.length, ", the end");
  const { boundaries, last_boundary } = await ask("analysis");
  for (const after of [...boundaries.map(({ after }) => after), last_boundary]) {
    offerPlace(after, ", a phrase end");
  }
  form.after.value = last_boundary;
});

on("chosen", () => {
  const [first, last] = selectedRange();
  if (session.mode !== "continue" || !last) return;
  if (first === last) {
    offerPlace(last, "");
    form.after.value = last;
  }
  $("#wish-status").textContent = first < last
    ? `In the manner of bars ${barName(first)} to ${barName(last)}.`
    : "";
});
