// The controls for playing: from where, how fast, in a loop, and with which staves.

import { $, $$, element } from "../shared/dom.js";
import { onKeys } from "../shared/keys.js";
import { play, playAnew, settings, stop, whatPlays } from "./player.js";
import { inTurn, on, selectedRange, session } from "./session.js";

/** A range of bars is played alone; from a single one, the piece plays on. */
function playOrStop() {
  if (whatPlays()) return stop();
  inTurn(() => {
    const [first, last] = selectedRange();
    play(first < last ? { first, last } : { first: first || 1 });
  });
}

function staffBoxes({ name, staves }, part) {
  return Array.from({ length: staves }, (_, index) => {
    const which = staves === 2 ? ["upper staff", "lower staff"][index] : `staff ${index + 1}`;
    const box = element("input", { type: "checkbox", checked: true, value: [part, index + 1] });
    return element(
      "label",
      {},
      box,
      ` ${name || `Part ${part + 1}`}${staves > 1 ? `, ${which}` : ""}`,
    );
  });
}

function readMutes() {
  const silent = $$("#heard input:not(:checked)");
  settings.muted = silent.map(({ value }) => value.split(",").map(Number));
  $("#heard summary").textContent = silent.length ? `Parts (${silent.length} muted)` : "Parts";
}

$("#play").onclick = playOrStop;
$("#loop").onclick = () => $("#loop").ariaPressed = String(settings.loops = !settings.loops);
$("#pace").oninput = ({ target }) => $("#pace + output").value = `${target.value}%`;
$("#pace").onchange = ({ target }) => {
  settings.pace = target.value / 100;
  playAnew();
};
$("#heard").onchange = () => {
  readMutes();
  playAnew();
};
onKeys((key) => session.piece && key === " " && playOrStop);

on("transport", () => {
  $("#play").textContent = whatPlays() ? "■ Stop" : "▶ Play";
  $("#play").ariaLabel = whatPlays() ? "Stop" : "Play";
});
on("piece", () => {
  const { id, parts } = session.piece;
  const shown = JSON.stringify([id, parts]);
  if ($("#heard").dataset.shown === shown) return;
  $("#heard").dataset.shown = shown;
  $("#heard div").replaceChildren(...parts.flatMap(staffBoxes));
  readMutes();
});
