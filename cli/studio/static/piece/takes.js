// Rounds of takes: asking for one, and seeing, hearing and accepting its alternatives.

import { $, element, rectangle, reveal, shape } from "../shared/dom.js";
import { showEngraving, widthFor } from "./engraving.js";
import { say } from "../shared/message.js";
import { goToBar } from "./moving.js";
import { play, stop, whatPlays } from "./player.js";
import { announce, ask, edit, inTurn, on, select, session } from "./session.js";

const MOST_OPEN = 16; // bars whose chords are shown without a click
let takes = [];
let cards = []; // each with its take's `id` and `view`, and what moves while that plays
let openTake = null; // its id
let asking = 0; // which request for cards is the latest

function pianoRoll({ notes, bars, heard, new: [firstNew] }) {
  const pitches = [60, ...notes.map(([, , pitch]) => pitch)];
  const [top, bottom] = [-Math.max(...pitches) - 2, -Math.min(...pitches) + 3];
  const upright = (x, name = "") =>
    shape("line", { x1: x, x2: x, y1: top, y2: bottom, class: name });
  const roll = shape("svg", {
    class: "roll",
    viewBox: `0 ${top} ${bars.at(-1)} ${bottom - top}`,
    preserveAspectRatio: "none",
  });
  const join = bars[firstNew - heard[0]];
  roll.append(
    ...bars.map((time) => upright(time)),
    ...notes.map(([start, end, pitch]) =>
      rectangle([start, -pitch, Math.max(start, end - 0.04), 1 - pitch], start < join ? "old" : "")
    ),
    upright(-1, "cursor"),
  );
  return roll;
}

/** Its planned chords, bar by bar. With one changed, the same is asked for again. */
function chordForm(id, chords, letter) {
  const fields = chords.map(({ bar, text }) =>
    element("input", {
      value: text,
      size: Math.max(text.length, 3),
      required: true,
      ariaLabel: `Chords of bar ${bar} in ${letter}`,
    })
  );
  function onsubmit(event) {
    event.preventDefault();
    addRound(`takes/${id}/again`, { chords: fields.map(({ value }) => value) });
  }
  const form = element(
    "form",
    { className: "chords", onsubmit },
    ...fields.map((field, index) =>
      element("label", {}, element("small", {}, chords[index].bar), field)
    ),
    element("button", { ariaLabel: `Write ${letter} again` }, "Write again"),
  );
  const shown = { hidden: !chords.length, open: chords.length <= MOST_OPEN };
  return element("details", shown, element("summary", {}, "Its chords"), form);
}

async function accept(id, view) {
  if (session.piece.accepted.includes(id)) return;
  select(0);
  await edit({ kind: "accept", take: id, replace_later: $("#replace-later").checked });
  $("#replace-later").checked = false;
  announce("accepted");
  await goToBar(view.new[1]);
}

function open(id) {
  openTake = id;
  for (const own of cards) own.node.classList.toggle("open", own.id === id);
}

/** Its head is always on show, and its body when it is the open one. */
function frame(id, letter, head, body) {
  const name = element("button", { ariaLabel: `Show ${letter}` }, letter);
  return element(
    "article",
    { className: "card", ariaLabel: `Take ${letter}` },
    element("p", { className: "head", onclick: () => open(id) }, name, ...head),
    element("div", { className: "body" }, ...body),
  );
}

function card({ id, view, refusal }, index) {
  const letter = "ABC"[index];
  if (session.piece.accepted.includes(id)) {
    return { id, node: frame(id, letter, ["✓ Accepted"], ["It is in the score."]) };
  }
  if (!view) return { id, node: frame(id, letter, [], [refusal]) };
  const notation = element("div", { className: "notation pane" });
  const roll = pianoRoll(view);
  const [first, last] = view.heard;
  const bars = showEngraving(notation, view.svg);
  bars.forEach((bar, at) =>
    bar.classList.toggle("old", first + at < view.new[0] || first + at > view.new[1])
  );
  const action = (name, onclick) =>
    element("button", { ariaLabel: `${name} ${letter}`, onclick }, name);
  const button = action(
    "Play",
    () => whatPlays()?.take === id ? stop() : play({ take: id, first, last }),
  );
  button.ariaPressed = "false";
  const head = [button, action("Accept", () => inTurn(() => accept(id, view)))];
  const node = frame(id, letter, head, [notation, roll, chordForm(id, view.chords, letter)]);
  return { node, id, view, bars, button, cursor: roll.lastChild };
}

async function viewOf({ id }) {
  if (session.piece.accepted.includes(id)) return { id };
  return await ask(`takes/${id}?width=${widthFor($("#takes"))}`).then(
    (view) => ({ id, view }),
    ({ message }) => ({ id, refusal: message }),
  );
}

async function showRound() {
  const round = Number($("#round").value);
  const mine = ++asking;
  const own = await Promise.all(takes.filter((take) => take.round === round).map(viewOf));
  if (mine !== asking || !session.piece) return;
  cards = own.map(card);
  $("#cards").replaceChildren(...cards.map(({ node }) => node));
  open(own.some(({ id }) => id === openTake) ? openTake : own[0]?.id);
  const later = own.find(({ view }) => view)?.view.later;
  $("#later-bars").hidden = !later;
  $("#later-bars span").textContent = later > 1
    ? `The ${later} later bars will follow the take.`
    : "The later bar will follow the take.";
}

/** The round that was on show stays so, unless there is a newer one. */
async function showTakes() {
  const { piece } = session;
  const newest = takes[0]?.id;
  const chosen = $("#round").value;
  const found = await ask("takes");
  if (session.piece !== piece) return;
  takes = found;
  const isTaken = (round) => takes.some((t) => t.round === round && piece.accepted.includes(t.id));
  const rounds = new Map(takes.map(({ round, summary }) => [round, summary]));
  $("#round").replaceChildren(
    ...[...rounds].map(([round, summary]) =>
      new Option(`${isTaken(round) ? "✓ " : ""}${round}: ${summary}`, round)
    ),
  );
  if (takes[0]?.id === newest) $("#round").value = chosen;
  else $("#replace-later").checked = false;
  $("#takes").classList.toggle("empty", !takes.length);
  await showRound();
}

function showBusy(isBusy, status = "") {
  $("#new-music").ariaBusy = String(isBusy);
  $("#new-music progress").hidden = !isBusy;
  $("#new-music-status").textContent = status;
}

export const compose = (request) => addRound("takes", { request });

async function addRound(path, asked) {
  if ($("#new-music").ariaBusy === "true") return;
  const { id, revision } = session.piece;
  say("");
  stop();
  showBusy(true, "Composing…");
  let said = "";
  try {
    const { notices } = await ask(path, "POST", { revision, ...asked });
    if (session.piece?.id !== id) return;
    said = notices.join(" ");
    await showTakes();
    $("#takes").scrollIntoView({ block: "nearest" }); // on a narrow page
  } finally {
    showBusy(false, said);
  }
}

$("#round").onchange = () => {
  $("#replace-later").checked = false;
  stop();
  showRound();
};
$("#as-roll").onchange = ({ target }) => $("#takes").classList.toggle("as-roll", target.checked);

on("opened", () => {
  takes = [];
  cards = [];
  $("#new-music-status").textContent = "";
  $("#cards").replaceChildren();
  $("#takes").classList.add("empty");
});
on("accepted", () => $("#new-music-status").textContent = "");
on("piece", () => void (session.mode === "continue" && showTakes()));
on("transport", () => {
  for (const { id, button } of cards) {
    button?.setAttribute("aria-pressed", whatPlays()?.take === id);
  }
});
on("playing", () => {
  const { playing } = session;
  for (const { id, view, bars, cursor } of cards.filter(({ view }) => view)) {
    const at = playing?.take === id ? playing.measure - view.heard[0] : -1;
    bars.forEach((bar, index) => bar.classList.toggle("playing", index === at));
    reveal(bars[at]);
    const time = at in view.bars ? view.bars[at] + playing.onset : -1;
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, time);
  }
});
