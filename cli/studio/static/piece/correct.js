// The palettes of the Correct step: their buttons, keys and fields.

import { $, $$, element } from "../shared/dom.js";
import { onKeys } from "../shared/keys.js";
import { openPalette, PALETTES } from "./palettes.js";
import { barAt, edit, inTurn, on, selectedRange, session } from "./session.js";
import { startTyping, TEXT_KEYS } from "./typing.js";

const TOOLS = Object.values(PALETTES).flat(2);
const buttons = new Map();
const isSign = (face) => face >= "\ue000" && face < "\uf900";

/** What tools are told of the selection. */
function chosen() {
  const { note, anchorNote, piece } = session;
  const [first, last] = selectedRange();
  const other = anchorNote?.id === note.id ? null : anchorNote;
  return {
    note,
    other,
    part: piece.parts[note.part],
    first,
    last,
    bar: barAt(first),
    lastBar: barAt(last),
  };
}

const use = (make) => inTurn(() => session.note && edit(make(chosen())));

function keyName(key) {
  if (key.length > 1) return key.replace("Arrow", "").replace("+d", "+D");
  return key === key.toLowerCase() ? key.toUpperCase() : `Shift+${key}`;
}

function button(tool) {
  const { face, name, key } = tool;
  const made = element("button", {
    ariaLabel: name,
    title: key ? `${name} (key: ${keyName(key)})` : name,
    className: isSign(face) ? "sign" : "",
    onclick: () => use(tool.edit),
  }, element("span", {}, face));
  buttons.set(tool, made);
  return made;
}

function onField(field, fields) {
  field.onchange = () => {
    const change = fields(field.value);
    use(({ note }) => ({ ...change, note: note.id }));
    if (field.matches("input")) field.blur();
  };
}

for (const [name, groups] of Object.entries(PALETTES)) {
  const made = groups.map((tools) => element("span", { className: "group" }, ...tools.map(button)));
  $(`#${name}-palette`).prepend(...made);
}
for (const tab of $$("[data-palette]")) tab.onclick = () => openPalette(tab.dataset.palette);
for (let voice = 1; voice <= 8; voice++) $("#voice").add(new Option(voice));
for (const notes of [0, 2, 3, 4, 5, 6, 7]) $("#tuplet").add(new Option(notes || "no", notes));
for (let sharps = -7; sharps <= 7; sharps++) {
  const name = sharps ? `${Math.abs(sharps)} ${sharps > 0 ? "♯" : "♭"}` : "none";
  $("#key").add(new Option(name, sharps));
}
onField($("#voice"), (voice) => ({ kind: "voice", voice: Number(voice) }));
onField($("#tuplet"), (tuplet) => ({ kind: "value", tuplet: Number(tuplet) }));
onField($("#key"), (sharps) => ({ kind: "sign", sharps: Number(sharps) }));
onField($("#metre"), (metre) => ({ kind: "sign", metre: /^c$/i.test(metre) ? "common" : metre }));
openPalette("notes");

onKeys((key) => {
  if (!session.piece || session.mode !== "correct") return;
  const tool = TOOLS.find((tool) => tool.key === key);
  if (tool) return () => use(tool.edit);
  return TEXT_KEYS[key] && session.note && (() => startTyping(TEXT_KEYS[key]));
});

on("selection", () => {
  const { note, measure } = session;
  for (const palette of $$("fieldset.palette")) palette.disabled = !note;
  for (const [{ isOn }, made] of buttons) {
    if (isOn) made.ariaPressed = String(Boolean(note && isOn(chosen())));
  }
  $("#voice").value = note?.voice ?? "";
  $("#tuplet").value = note?.tuplet ?? "";
  $("#key").value = barAt(measure)?.sharps ?? "";
  if (document.activeElement !== $("#metre")) $("#metre").value = barAt(measure)?.metre ?? "";
});
