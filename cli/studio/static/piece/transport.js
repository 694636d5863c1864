// The controls for playing: from where, how fast, in a loop, and with which parts.

import { $ } from "../shared/dom.js";
import { onKeys } from "../shared/keys.js";
import { linesIn, showLines } from "./lines.js";
import { play, playAnew, settings, stop, whatPlays } from "./player.js";
import { inTurn, on, selectedRange, session } from "./session.js";

/** The bars of a range are played alone; from a single note, the piece plays on. */
function playOrStop() {
  if (whatPlays()) return stop();
  inTurn(() => {
    const [first, last] = selectedRange();
    const isRange = first < last || session.anchorNote?.id !== session.note?.id;
    play(isRange ? { first, last } : { first: first || 1 });
  });
}

function readMutes() {
  const { length } = settings.muted = linesIn($("#heard div"), false);
  $("#heard summary").textContent = length ? `Parts (${length} muted)` : "Parts";
}

$("#play").onclick = playOrStop;
$("#loop").onclick = () => $("#loop").ariaPressed = String(settings.loops = !settings.loops);
$("#pace").oninput = ({ target }) => $("#pace + output").value = `${target.value}%`;
$("#pace").onchange = ({ target }) => {
  settings.pace = target.value / 100;
  playAnew();
};
$("#heard").ontoggle = ({ target }) => target.open && showLines($("#heard div")).then(readMutes);
$("#heard").onchange = () => {
  readMutes();
  playAnew();
};
onKeys((key) => session.piece && key === " " && playOrStop);

on("transport", () => {
  $("#play").textContent = whatPlays() ? "■ Stop" : "▶ Play";
  $("#play").ariaLabel = whatPlays() ? "Stop" : "Play";
});
on("opened", () => {
  $("#heard div").replaceChildren();
  readMutes();
});
