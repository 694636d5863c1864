// The alternatives of each round: seeing, hearing and accepting them.

import { $, element, rectangle, shape } from "./dom.js";
import { showEngraving } from "./engraving.js";
import { goToBar } from "./score.js";
import { ask, edit, on, select, session } from "./session.js";

const player = new Audio();
let takes = [];
let shown = null; // the piece, as it stood when the cards were asked for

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

function card({ id, view }, index) {
  const letter = "ABC"[index];
  const [notation, roll] = [element("div", { className: "notation" }), pianoRoll(view)];
  const bars = showEngraving(notation, view.svg);
  const play = element("button", { ariaPressed: "false" }, `Play ${letter}`);
  play.onclick = async () => {
    const wasPlaying = play.ariaPressed === "true";
    player.pause();
    for (const other of $("#cards").querySelectorAll("[aria-pressed]")) other.ariaPressed = "false";
    if (wasPlaying) return;
    const { id: piece, revision } = session.piece;
    play.ariaPressed = "true";
    player.src = `api/pieces/${piece}/takes/${id}/sound?revision=${revision}`;
    await player.play().catch((error) => error.name === "AbortError" || Promise.reject(error));
    follow(view, bars, roll.lastChild, play);
  };
  async function accept({ detail: clicks }) {
    if (clicks > 1) return; // a double click would put the take in twice
    select(0);
    const [replace_later, later] = [$("#replace-later").checked, view.later];
    $("#replace-later").checked = false;
    await edit({ kind: "accept", take: id, replace_later });
    await goToBar(session.piece.measures.length - (replace_later ? 0 : later));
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
  const [round, piece] = [Number($("#round").value), shown = session.piece];
  const own = await Promise.all(
    takes.filter((take) => take.round === round).map(async ({ id }) => ({
      id,
      view: await ask(`takes/${id}`),
    })),
  );
  if (round !== Number($("#round").value) || piece !== shown) return;
  $("#cards").replaceChildren(...own.map(card));
  const later = own[0]?.view.later;
  $("#later-bars").hidden = !later;
  $("#later-bars span").textContent = later > 1
    ? `The ${later} later bars will follow the take.`
    : "The later bar will follow the take.";
}

export async function showTakes() {
  [shown, $("#replace-later").checked] = [session.piece, false];
  takes = await ask("takes");
  const rounds = new Map(takes.map(({ round, summary }) => [round, summary]));
  $("#round").replaceChildren(
    ...[...rounds].map(([round, summary]) => new Option(`${round}: ${summary}`, round)),
  );
  $("#takes").hidden = !takes.length || session.mode !== "continue";
  await showRound();
}

$("#round").onchange = () => {
  $("#replace-later").checked = false;
  showRound();
};
$("#as-roll").onchange = ({ target }) => $("#takes").classList.toggle("as-roll", target.checked);
addEventListener("hashchange", () => player.pause());
on("mode", () => session.mode === "continue" ? showTakes() : player.pause());
on("piece", () => session.mode === "continue" && session.piece !== shown && showRound());
