// The tools of each palette, in groups. A tool has a `face`, which is a word or a sign of the music
// font; a `name`; perhaps a `key`; the `edit` that it makes of the selection; and perhaps `isOn`.

import { $$, press } from "../shared/dom.js";

const sign = (...codes) => String.fromCodePoint(...codes);
const tool = (face, name, key, edit, isOn) => ({ face, name, key, edit, isOn });
/** One whose edit is about the selected note. */
const ofNote = (face, name, key, edit, isOn) =>
  tool(face, name, key, (chosen) => ({ ...edit(chosen), note: chosen.note.id }), isOn);

const value = (code, name, key, base) =>
  ofNote(sign(code), name, key, () => ({ kind: "value", base }), ({ note }) => note.base === base);
const accidental = (face, name, key, alter) =>
  ofNote(face, name, key, () => ({ kind: "accidental", alter }));
const move = (face, name, key, steps) => ofNote(face, name, key, () => ({ kind: "move", steps }));
const add = (face, name, key, where, rest = false) =>
  ofNote(face, name, key, () => ({ kind: "add", where, rest }));
const toNextStaff = ({ note, part }) => ({ kind: "staff", staff: note.staff % part.staves + 1 });
const clef = (face, name, clef) =>
  ofNote(face, name, "", () => ({ kind: "sign", clef, at_note: true }));
const metre = (code, name, metre) =>
  ofNote(sign(code), name, "", () => ({ kind: "sign", metre }), ({ bar }) => bar.metre === metre);

function toggle(face, name, key, fields, isOn) {
  return ofNote(face, name, key, (chosen) => ({ ...fields, on: !isOn(chosen) }), isOn);
}

const mark = (face, name, mark) =>
  toggle(face, name, "", { kind: "mark", mark }, ({ note }) => note.marks.includes(mark));
const tremolo = (strokes) =>
  mark(sign(0xe21f + strokes), `Tremolo of ${strokes}`, `tremolo-${strokes}`);

function direction(face, name, kind, text) {
  const isOn = ({ note }) => note.directions[kind]?.includes(text);
  return ofNote(face, name, "", (chosen) => ({ kind, text: isOn(chosen) ? "" : text }), isOn);
}

function dynamic(text) {
  const letters = { p: 0xe520, m: 0xe521, f: 0xe522, s: 0xe524, z: 0xe525 };
  return direction(sign(...[...text].map((letter) => letters[letter])), text, "dynamic", text);
}

// A slur or a hairpin goes to the `other` end of a range, or else to the next note.
const isSlurred = ({ note, other }) => !other && note.marks.includes("slur-start");
const slur = (chosen) => ({ kind: "slur", to: chosen.other?.id, on: !isSlurred(chosen) });

function hairpin(face, name, shape) {
  const isOn = ({ note, other }) => !other && note.directions.wedge?.includes(shape);
  const edit = (chosen) => ({
    kind: "hairpin",
    to: chosen.other?.id,
    shape: isOn(chosen) ? "" : shape,
  });
  return ofNote(face, name, face, edit, isOn);
}

function barline(face, name, style) {
  const isOn = ({ lastBar }) => lastBar.barline === style;
  const edit = (chosen) => ({
    kind: "barline",
    measure: chosen.last,
    name: isOn(chosen) ? "single" : style,
  });
  return tool(face, name, "", edit, isOn);
}

function ending(pass, name) {
  const isOn = ({ bar }) => bar.ending.includes(pass);
  const edit = (chosen) => {
    const { first, last, bar } = chosen;
    const others = bar.ending.filter((other) => other !== pass);
    return { kind: "ending", first, last, passes: isOn(chosen) ? others : [...others, pass] };
  };
  return tool(`┌${pass}.`, name, "", edit, isOn);
}

export function openPalette(name) {
  press("palette", name);
  for (const palette of $$(".palette")) palette.hidden = palette.id !== `${name}-palette`;
}

export const PALETTES = {
  notes: [
    [
      value(0xecad, "Sixty-fourth note", "1", "1/16"),
      value(0xecab, "Thirty-second note", "2", "1/8"),
      value(0xeca9, "Sixteenth note", "3", "1/4"),
      value(0xeca7, "Eighth note", "4", "1/2"),
      value(0xeca5, "Quarter note", "5", "1"),
      value(0xeca3, "Half note", "6", "2"),
      value(0xeca2, "Whole note", "7", "4"),
    ],
    [
      ofNote(
        sign(0xeca5, 0xecb7),
        "Dots",
        ".",
        ({ note }) => ({ kind: "value", dots: (note.dots + 1) % 3 }),
        ({ note }) => note.dots,
      ),
      ofNote(
        sign(0xe883),
        "Triplet",
        "t",
        ({ note }) => ({ kind: "value", tuplet: note.tuplet ? 0 : 3 }),
        ({ note }) => note.tuplet === 3,
      ),
      toggle(sign(0xe4e5), "Rest", "R", { kind: "rest" }, ({ note }) => note.is_rest),
      toggle(sign(0xeca7), "Grace note", "/", { kind: "grace" }, ({ note }) => note.grace),
      toggle("tie", "Tie", "T", { kind: "tie" }, ({ note }) => note.is_tied),
      ofNote("slur", "Slur", "S", slur, isSlurred),
    ],
    [
      accidental(sign(0xe264), "Double flat", "b", -2),
      accidental(sign(0xe260), "Flat", "-", -1),
      accidental(sign(0xe261), "Natural", "=", 0),
      accidental(sign(0xe262), "Sharp", "+", 1),
      accidental(sign(0xe263), "Double sharp", "x", 2),
      accidental("none", "No accidental", "0", null),
    ],
    [
      move("↑", "Up a step", "ArrowUp", 1),
      move("↓", "Down a step", "ArrowDown", -1),
      move("8↑", "Up an octave", "o", 7),
      move("8↓", "Down an octave", "l", -7),
      ofNote("⇅", "Move to the other staff", "m", toNextStaff),
    ],
    [
      add("+ before", "Add a note before", "i", "before"),
      add("+ after", "Add a note after", "a", "after"),
      add("+ chord", "Add a note to the chord", "c", "above"),
      add("+ voice", "Add a note in another voice", "v", "under"),
      add("+ rest", "Add a rest after", "r", "after", true),
      ofNote("delete", "Delete", "Delete", () => ({ kind: "delete" })),
    ],
  ],
  marks: [
    [
      mark(sign(0xe4a2), "Staccato", "staccato"),
      mark(sign(0xe4a6), "Staccatissimo", "staccatissimo"),
      mark(sign(0xe4a4), "Tenuto", "tenuto"),
      mark(sign(0xe4a0), "Accent", "accent"),
      mark(sign(0xe4ac), "Marcato", "strong-accent"),
      mark(sign(0xe4c0), "Fermata", "fermata"),
    ],
    [
      mark(sign(0xe566), "Trill", "trill-mark"),
      mark(sign(0xe567), "Turn", "turn"),
      mark(sign(0xe56c), "Upper mordent", "inverted-mordent"),
      mark(sign(0xe56d), "Lower mordent", "mordent"),
      mark("arp.", "Arpeggio", "arpeggiate"),
    ],
    [1, 2, 3].map(tremolo),
    ["ppp", "pp", "p", "mp", "mf", "f", "ff", "fff", "sf", "sfz", "fz", "fp"].map(dynamic),
    [hairpin("<", "Crescendo", "crescendo"), hairpin(">", "Diminuendo", "diminuendo")],
    [
      direction(sign(0xe650), "Pedal down", "pedal", "start"),
      direction(sign(0xe655), "Pedal up", "pedal", "stop"),
    ],
  ],
  bars: [
    [
      clef(sign(0xe050), "Treble clef", "treble"),
      clef(sign(0xe052), "Treble clef, an octave lower", "treble-8"),
      clef(sign(0xe062), "Bass clef", "bass"),
      clef("alto", "Alto clef", "alto"),
      clef("tenor", "Tenor clef", "tenor"),
    ],
    [
      tool(
        "‖:",
        "Start a repeat",
        "",
        ({ first, bar }) => ({ kind: "repeat-start", measure: first, on: !bar.repeat_start }),
        ({ bar }) => bar.repeat_start,
      ),
      barline(":‖", "End a repeat", "repeat"),
      barline("‖", "Double barline", "double"),
      barline("|▌", "Final barline", "final"),
      ending(1, "First ending"),
      ending(2, "Second ending"),
      ending(3, "Third ending"),
    ],
    [
      ofNote("split", "Split the bar before this note", "|", () => ({ kind: "split-bar" })),
      tool(
        "join",
        "Join this bar and the next",
        "J",
        ({ first }) => ({ kind: "join-bars", measure: first }),
      ),
      tool(
        "+ before",
        "Insert a bar before",
        "I",
        ({ first }) => ({ kind: "insert-bar", after: first - 1 }),
      ),
      tool(
        "+ after",
        "Insert a bar after",
        "A",
        ({ last }) => ({ kind: "insert-bar", after: last }),
      ),
      tool(
        "delete",
        "Delete the bars",
        "Ctrl+delete",
        ({ first, last }) => ({ kind: "delete-bars", first, last }),
      ),
    ],
    [metre(0xe08a, "Common time", "common"), metre(0xe08b, "Cut time", "cut")],
  ],
};
