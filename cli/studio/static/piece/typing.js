// Typing at the selected note: a chord symbol, a syllable, words, a tempo or a rehearsal mark.

import { $, $$, press } from "../shared/dom.js";
import { isComposing } from "../shared/keys.js";
import { nearestNote } from "./engraving.js";
import { goToNote } from "./moving.js";
import { openPalette } from "./palettes.js";
import { drawingOf, measureOf } from "./score.js";
import { edit, inTurn, on, select, session } from "./session.js";
import { notesOf } from "./stretches.js";

export const TEXT_KEYS = { k: "chord", y: "lyric", W: "words" };
const HINTS = {
  chord: "Such as F#m7. Space goes to the next note; in an empty bar, type C G | Am.",
  lyric: "Space ends a word, a hyphen a syllable; _ keeps two on one note. ↑ ↓: verse.",
  words: "Such as dolce, rit. or D.C. al Fine.",
  tempo: "Quarter notes a minute.",
  rehearsal: "Such as A or Chorus.",
};
// The class of a text in the engraving -> its kind.
const ENGRAVED = { verse: "lyric", harm: "chord", dir: "words", tempo: "tempo", reh: "rehearsal" };
const VERSES = 8;
const field = $("#text");
let kind = "chord";
// Typing may run ahead of the saving. Until that has caught up, the field is the user's.
let isTyped = false;
let waiting = 0;

function textAt(note) {
  if (kind === "lyric") return note?.lyrics[$("#verse").value - 1] ?? "";
  return note?.directions[kind]?.join(" ") ?? "";
}

function show() {
  if (isTyped || waiting) return;
  field.value = textAt(session.note);
  if (document.activeElement === field) field.select();
}

function chooseKind(name) {
  kind = name;
  press("text", kind);
  $("#text-hint").textContent = HINTS[kind];
  $("#verse").parentNode.hidden = kind !== "lyric";
}

export function startTyping(name) {
  openPalette("text");
  chooseKind(name);
  field.focus();
  if (!isTyped) field.value = "";
  show();
}

/** Saves what was typed; and then goes so many notes on. */
function finish(ending = "", by = 0) {
  const verse = kind === "lyric" ? { verse: Number($("#verse").value) } : {};
  const typed = kind === "lyric" ? field.value.replaceAll("_", " ") : field.value;
  const text = ending && typed ? typed.replace(/-?$/, ending) : typed;
  const change = (isTyped || text !== typed) && { kind, text, ...verse };
  isTyped = false;
  if (by) field.value = "";
  waiting++;
  inTurn(async () => {
    const { note } = session;
    if (!note) return;
    if (change) await edit({ ...change, note: note.id });
    const takesText = (other) =>
      !other.grace && (other.measure !== note.measure || other.onset !== note.onset) &&
      (kind !== "lyric" || (!other.is_rest && other.voice === note.voice));
    if (by) await goToNote(by, false, takesText);
  }).finally(() => {
    waiting--;
    show();
  });
}

/** In an empty bar, a space belongs to a chart of several chords. */
function goesToNextNote(key) {
  if (kind === "lyric") return key === " " || key === "-";
  return kind === "chord" && key === " " && Boolean(session.note?.base);
}

function goToVerse(by) {
  field.blur(); // which saves it
  $("#verse").value = Math.min(Math.max(Number($("#verse").value) + by, 1), VERSES);
  startTyping("lyric");
}

function leave(isKept) {
  isTyped &&= isKept;
  field.blur();
  show();
}

function actionFor({ key, shiftKey }) {
  if (goesToNextNote(key)) return () => finish(key.trim(), shiftKey && key === " " ? -1 : 1);
  if (key === "Enter" || key === "Escape") return () => leave(key === "Enter");
  const by = { ArrowUp: -1, ArrowDown: 1 }[key];
  return by && kind === "lyric" && (() => goToVerse(by));
}

/** Selects the note that an engraved text stands at, and opens the text. */
async function retype(drawing, name) {
  const measure = measureOf(drawing);
  const notes = await notesOf(measure);
  const singer = drawing.closest("g.chord, g.note");
  const hasIt = (note) => singer ? singer.contains(drawingOf(note)) : note.directions[name];
  const { left, top } = drawing.getBoundingClientRect();
  const note = nearestNote(notes.filter(hasIt), drawingOf, { clientX: left, clientY: top });
  if (!note) return;
  select(measure, note);
  if (name === "lyric") {
    const verses = note.lyrics.flatMap((syllable, index) => syllable ? [index + 1] : []);
    const drawn = [...drawing.parentNode.querySelectorAll("g.verse")];
    $("#verse").value = verses[drawn.indexOf(drawing)] ?? 1;
  }
  startTyping(name);
}

$("#score").addEventListener("click", ({ target }) => {
  if (session.mode !== "correct") return;
  for (const [className, name] of Object.entries(ENGRAVED)) {
    const drawing = target.closest(`g.${className}`);
    if (drawing) inTurn(() => retype(drawing, name));
  }
});
field.oninput = () => isTyped = true;
field.onblur = () => isTyped && finish();
field.onkeydown = (event) => {
  const action = !isComposing(event) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
};
for (const button of $$("[data-text]")) button.onclick = () => startTyping(button.dataset.text);
for (let verse = 1; verse <= VERSES; verse++) $("#verse").add(new Option(verse));
$("#verse").onchange = () => startTyping("lyric");
chooseKind(kind);
on("selection", show);
