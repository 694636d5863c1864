// The title, the composer, and each part's name and instrument.

import { $, element } from "../shared/dom.js";
import { edit, inTurn, on, session } from "./session.js";

// By General MIDI program, from 0.
const INSTRUMENTS = Object.entries({
  Piano: 0,
  "Electric piano": 4,
  Harpsichord: 6,
  Organ: 19,
  Accordion: 21,
  Harp: 46,
  Choir: 52,
  Voice: 53,
  Violin: 40,
  Viola: 41,
  Cello: 42,
  "Double bass": 43,
  Strings: 48,
  Guitar: 24,
  "Steel guitar": 25,
  "Electric guitar": 27,
  "Bass guitar": 33,
  Banjo: 105,
  Piccolo: 72,
  Flute: 73,
  Recorder: 74,
  Oboe: 68,
  "English horn": 69,
  Clarinet: 71,
  Bassoon: 70,
  "Soprano saxophone": 64,
  "Alto saxophone": 65,
  "Tenor saxophone": 66,
  "Baritone saxophone": 67,
  Horn: 60,
  Trumpet: 56,
  Trombone: 57,
  Tuba: 58,
  Timpani: 47,
  Glockenspiel: 9,
  Marimba: 12,
});

const save = (change) => inTurn(() => edit(change));

function partFields(_, index) {
  const part = index + 1;
  const name = element("input", { size: 12, ariaLabel: `Name of part ${part}` });
  const instrument = element("select", { ariaLabel: `Instrument of part ${part}` });
  instrument.append(...INSTRUMENTS.map(([own, program]) => new Option(own, program)));
  name.onchange = () => save({ kind: "part", part, name: name.value });
  instrument.onchange = () => save({ kind: "part", part, program: Number(instrument.value) });
  return element("span", { className: "fields" }, `Part ${part}`, name, instrument);
}

function fill(field, value) {
  if (document.activeElement !== field) field.value = value;
}

for (const kind of ["title", "composer"]) {
  $(`#${kind}-field`).onchange = ({ target }) => save({ kind, text: target.value });
}

on("piece", () => {
  const { heading, parts } = session.piece;
  for (const kind of ["title", "composer"]) fill($(`#${kind}-field`), heading[kind]);
  if ($("#parts").children.length !== parts.length) {
    $("#parts").replaceChildren(...parts.map(partFields));
  }
  parts.forEach(({ name, program, is_drums }, index) => {
    const [field, menu] = $("#parts").children[index].children;
    if (![...menu.options].some(({ value }) => Number(value) === program)) {
      menu.add(new Option(`Sound ${program + 1}`, program));
    }
    fill(field, name);
    Object.assign(menu, { value: program, hidden: is_drums });
  });
});
