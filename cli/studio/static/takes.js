// The alternatives of each round: seeing, hearing and accepting them.

import { $, element, rectangle, shape } from "./dom.js";
import { showEngraving } from "./engraving.js";
import { goToBar } from "./score.js";
import { ask, edit, on, select, session } from "./session.js";

const player = new Audio();
let takes = [];

function pianoRoll({ notes, bars, join }) {
  const pitches = notes.map(([, , pitch]) => pitch);
  const [top, bottom] = [-Math.max(...pitches) - 2, -Math.min(...pitches) + 3];
  const upright = (x, name = "") =>
    shape("line", { x1: x, x2: x, y1: top, y2: bottom, class: name });
  const roll = shape("svg", {
    class: "roll",
    viewBox: `0 ${top} ${bars.at(-1)} ${bottom - top}`,
    preserveAspectRatio: "none",
  });
  roll.append(...bars.map((time) => upright(time)));
  roll.append(
    ...notes.map(([start, end, pitch]) =>
      rectangle([start, -pitch, end - 0.02, 1 - pitch], start < bars[join] ? "old" : "")
    ),
  );
  roll.append(upright(0, "cursor"));
  return roll;
}

function follow(view, bars, cursor, button) {
  const isPlaying = button.ariaPressed === "true" && !player.paused;
  const time = isPlaying ? player.currentTime : -1;
  bars.forEach((bar, index) =>
    bar.classList.toggle("playing", view.bars[index] <= time && time < view.bars[index + 1])
  );
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, time);
  if (isPlaying) requestAnimationFrame(() => follow(view, bars, cursor, button));
  else button.ariaPressed = "false";
}

async function card({ id }, index) {
  const [letter, view] = ["ABC"[index], await ask(`takes/${id}`)];
  const [notation, roll] = [element("div", { className: "notation" }), pianoRoll(view)];
  const bars = showEngraving(notation, view.svg);
  const play = element("button", { ariaPressed: "false" }, `Play ${letter}`);
  play.onclick = async () => {
    const wasPlaying = play.ariaPressed === "true";
    player.pause();
    for (const other of $("#cards").querySelectorAll("[aria-pressed]")) other.ariaPressed = "false";
    if (wasPlaying) return;
    [play.ariaPressed, player.src] = ["true", `api/pieces/${session.piece.id}/takes/${id}/sound`];
    await player.play().catch((error) => error.name === "AbortError" || Promise.reject(error));
    follow(view, bars, roll.lastChild, play);
  };
  async function accept() {
    select(0);
    await edit({ kind: "accept", take: id });
    await goToBar(session.piece.measures.length);
  }
  const buttons = element(
    "p",
    {},
    play,
    element("button", { onclick: accept }, `Accept ${letter}`),
  );
  return element(
    "article",
    { className: "card", ariaLabel: `Take ${letter}` },
    buttons,
    notation,
    roll,
  );
}

async function showRound() {
  player.pause();
  const round = Number($("#round").value);
  const cards = await Promise.all(takes.filter((take) => take.round === round).map(card));
  if (round === Number($("#round").value)) $("#cards").replaceChildren(...cards);
}

export async function showTakes() {
  takes = await ask("takes");
  const rounds = new Map(takes.map(({ round, summary }) => [round, summary]));
  $("#round").replaceChildren(
    ...[...rounds].map(([round, summary]) => new Option(`${round}: ${summary}`, round)),
  );
  $("#takes").hidden = !takes.length || session.mode !== "continue";
  await showRound();
}

$("#round").onchange = showRound;
$("#as-roll").onchange = ({ target }) => $("#takes").classList.toggle("as-roll", target.checked);
addEventListener("hashchange", () => player.pause());
on("mode", () => session.mode === "continue" ? showTakes() : player.pause());
