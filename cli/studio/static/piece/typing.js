// Typing at the selected note: a chord symbol, a syllable, words and other texts.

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
  chord: "Such as F#m7, or C,G7 over one note. Space: next note. In an empty bar: C G | Am.",
  lyric: "Space ends a word, a hyphen a syllable; _ keeps two on one note. ↑ ↓: verse.",
  words: "Such as dolce, rit. or D.C. al Fine.",
  dynamic: "Such as mf or rfz. An empty text removes it.",
  tempo: "Quarter notes a minute.",
  rehearsal: "Such as A or Chorus.",
};
// The class of a text or sign in the engraving -> its kind.
const ENGRAVED = {
  verse: "lyric",
  harm: "chord",
  dir: "words",
  dynam: "dynamic",
  tempo: "tempo",
  reh: "rehearsal",
  hairpin: "wedge",
  pedal: "pedal",
};
// An input method gives several characters at once, and each is sung to a note.
const CHINESE_SYLLABLE = /\p{Script=Han}\p{P}*/gu;
const VERSES = 8;
const field = $("#text");
let kind = "chord";
// Typing may run ahead of the saving. Until that has caught up, the field is the user's.
let isTyped = false;
let waiting = 0;

function textAt(note) {
  if (kind === "lyric") return note?.lyrics[$("#verse").value - 1] ?? "";
  return note?.directions[kind]?.join(kind === "chord" ? "," : " ") ?? "";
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

function syllablesOf(text) {
  const characters = kind === "lyric" && text.match(CHINESE_SYLLABLE);
  return characters && characters.join("") === text ? characters : [text];
}

function goToNextText(by) {
  const { note } = session;
  const takesText = (other) =>
    !other.grace && (other.measure !== note.measure || other.onset !== note.onset) &&
    (kind !== "lyric" || (!other.is_rest && other.voice === note.voice));
  return goToNote(by, false, takesText);
}

/** Saves what was typed; and then goes so many notes on. */
function finish(ending = "", by = 0) {
  const verse = kind === "lyric" ? { verse: Number($("#verse").value) } : {};
  const typed = kind === "lyric" ? field.value.replaceAll("_", " ") : field.value;
  const text = ending && typed ? typed.replace(/-?$/, ending) : typed;
  const texts = isTyped || text !== typed ? syllablesOf(text) : [];
  const changes = texts.map((text) => ({ kind, text, ...verse }));
  isTyped = false;
  if (by) field.value = "";
  waiting++;
  inTurn(async () => {
    if (!session.note) return;
    for (const [index, change] of changes.entries()) {
      if (index && !await goToNextText(1)) throw new Error("There are more syllables than notes.");
      await edit({ ...change, note: session.note.id });
    }
    if (by) await goToNextText(by);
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

/** Selects the note that an engraved text or sign stands at, and opens it or its palette. */
async function retype(drawing, name) {
  const measure = measureOf(drawing);
  const notes = await notesOf(measure);
  const singer = drawing.closest("g.chord, g.note");
  const hasIt = (note) => singer ? singer.contains(drawingOf(note)) : note.directions[name];
  const { left, top } = drawing.getBoundingClientRect();
  const note = nearestNote(notes.filter(hasIt), drawingOf, { clientX: left, clientY: top });
  if (!note) return;
  select(measure, note);
  if (!HINTS[name]) return openPalette("marks");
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
