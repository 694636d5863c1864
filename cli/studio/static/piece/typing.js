// Typing at the selected note: a chord symbol, a syllable, words, a tempo or a rehearsal mark.

import { $, $$, press } from "../shared/dom.js";
import { isComposing } from "../shared/keys.js";
import { goToNote } from "./moving.js";
import { edit, inTurn, on, session } from "./session.js";

export const TEXT_KEYS = { k: "chord", y: "lyric", W: "words" };
const HINTS = {
  chord: "Such as F#m7. Space goes to the next note; in an empty bar, type C G | Am.",
  lyric: "Space ends a word and a hyphen a syllable. Both go to the next note.",
  words: "Such as dolce, rit. or D.C. al Fine.",
  tempo: "Quarter notes a minute.",
  rehearsal: "Such as A or Chorus.",
};
const field = $("#text");
let kind = "chord";
// Typing may run ahead of the saving. Until that has caught up, the field is the user's.
let [isTyped, waiting] = [false, 0];

function textAt(note) {
  if (kind === "lyric") return note?.lyrics[$("#verse").value - 1] ?? "";
  return note?.said[kind]?.join(" ") ?? "";
}

function show() {
  if (isTyped || waiting) return;
  field.value = textAt(session.note);
  if (document.activeElement === field) field.select();
}

function chooseKind(name) {
  kind = name;
  press("text", kind);
  [$("#text-hint").textContent, $("#verse").parentNode.hidden] = [HINTS[kind], kind !== "lyric"];
}

export function startTyping(name) {
  chooseKind(name);
  field.focus();
  if (!isTyped) field.value = "";
  show();
}

/** Saves what was typed; and then goes so many notes on. */
function finish(ending = "", by = 0) {
  const verse = kind === "lyric" ? { verse: Number($("#verse").value) } : {};
  const text = ending && field.value ? field.value.replace(/-?$/, ending) : field.value;
  const change = (isTyped || text !== field.value) && { kind, text, ...verse };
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

field.oninput = () => isTyped = true;
field.onblur = () => isTyped && finish();
field.onkeydown = (event) => {
  const { key, shiftKey } = event;
  const goesOn = kind === "lyric"
    ? [" ", "-"]
    : kind === "chord" && session.note?.base
    ? [" "]
    : [];
  if (isComposing(event) || ![...goesOn, "Enter", "Escape"].includes(key)) return;
  event.preventDefault();
  if (goesOn.includes(key)) return finish(key.trim(), shiftKey && key === " " ? -1 : 1);
  isTyped &&= key === "Enter";
  field.blur();
  show();
};
for (const button of $$("[data-text]")) button.onclick = () => startTyping(button.dataset.text);
for (let verse = 1; verse <= 8; verse++) $("#verse").add(new Option(verse));
$("#verse").onchange = () => startTyping("lyric");
chooseKind(kind);
on("selection", show);
