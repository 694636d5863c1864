// The engraved score, in stretches that are fetched as they come into view or change.

import { $, $$, element, reveal } from "./dom.js";
import { showEngraving } from "./engraving.js";
import { announce, ask, on, select, selectedRange, session } from "./session.js";

let stretches = [];
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const stretch = stretches.find(({ node }) => node === target);
    if (stretch && (stretch.isVisible = isIntersecting)) load(stretch);
  }
}, { root: $("#score"), rootMargin: "400px" });

function load(stretch) {
  const isAnalysed = session.mode === "understand";
  const stamp = isAnalysed ? session.piece.revision : session.piece.stamps[stretch.index];
  if (stretch.stamp !== stamp) {
    stretch.stamp = stamp;
    stretch.loading = ask(`stretches/${stretch.index}?analysed=${isAnalysed}`).then(
      ({ svg, notes }) => {
        if (stretch.stamp !== stamp || !stretches.includes(stretch)) return;
        Object.assign(stretch, { notes, bars: showEngraving(stretch.node, svg) });
        followSelection(stretch);
        paint();
      },
    );
  }
  return stretch.loading;
}

/** After an edit, the selection stays on its note, or goes to a new one or a neighbour. */
function followSelection({ notes }) {
  const old = session.note;
  if (!old || !notes.some(({ measure }) => measure === old.measure)) return;
  const withId = (wanted) => notes.find(({ id }) => id === wanted);
  session.note = withId(session.piece.added) ?? withId(old.id) ??
    notes.find((note) => note.measure === old.measure && note.staff === old.staff) ?? null;
  session.piece.added = "";
  announce("selection");
}

export async function notesOf(measure) {
  const stretch = stretches[Math.floor((measure - 1) / session.piece.stretch)];
  if (stretch) await load(stretch);
  return stretch?.notes.filter((note) => note.measure === measure) ?? [];
}

export function barOf(measure) {
  const { stretch } = session.piece;
  return stretches[Math.floor((measure - 1) / stretch)]?.bars[(measure - 1) % stretch];
}

export function tint(bar, measure) {
  const [{ doubt, problem }, [first, last]] = [
    session.piece.measures[measure - 1],
    selectedRange(),
  ];
  bar?.classList.toggle("chosen", first <= measure && measure <= last);
  bar?.classList.toggle("doubted", session.mode === "correct" && Boolean(doubt));
  bar?.classList.toggle("wrong", session.mode === "correct" && Boolean(problem));
}

function paint() {
  session.piece.measures.forEach((_, index) => tint(barOf(index + 1), index + 1));
  for (const chosen of $$("#score g.chosen")) chosen.classList.remove("chosen");
  if (session.note && session.mode === "correct") {
    $(`#score [id="${session.note.id}"]`)?.classList.add("chosen");
  }
}

export async function goToBar(measure, extend = false) {
  const notes = await notesOf(measure);
  const same = notes.find(({ part, staff }) =>
    part === session.note?.part && staff === session.note?.staff
  );
  if (notes.length) select(measure, same ?? notes[0], extend);
}

async function goToNote(by) {
  const { note, measure } = session;
  if (!note) return goToBar(measure || 1);
  const around = (await Promise.all([-1, 0, 1].map((offset) => notesOf(measure + offset)))).flat();
  const line = around.filter(({ part, staff }) => part === note.part && staff === note.staff);
  const next = line[line.findIndex(({ id }) => id === note.id) + by];
  if (next) select(next.measure, next);
}

async function goToNextStaff() {
  const notes = await notesOf(session.measure || 1);
  const rank = ({ part, staff }) => 100 * part + staff;
  const next = notes.find((note) => session.note && rank(note) > rank(session.note)) ?? notes[0];
  select(next.measure, next);
}

$("#score").addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(by || event.key === "s")) return;
  event.preventDefault();
  if (!by) goToNextStaff();
  else if (event.key.startsWith("Arrow") && !event.shiftKey && session.mode === "correct") {
    goToNote(by);
  } else goToBar(Math.max(1, session.measure + by), event.shiftKey);
});

$("#score").addEventListener("click", async ({ target, clientX, clientY, shiftKey }) => {
  const measure = 1 +
    session.piece.measures.findIndex(({ id }) => id === target.closest("g.measure")?.id);
  const distance = ({ id }) => {
    const drawn = $(`#score [id="${id}"]`);
    const box = (drawn?.querySelector(".notehead") ?? drawn)?.getBoundingClientRect();
    return box
      ? Math.hypot(box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY)
      : Infinity;
  };
  if (measure) {
    select(
      measure,
      (await notesOf(measure)).sort((a, b) => distance(a) - distance(b))[0],
      shiftKey,
    );
  }
});

on("opened", () => {
  watcher.disconnect();
  stretches = [];
  $("#score").replaceChildren();
});

on("piece", () => {
  const count = session.piece.stamps.length;
  for (const { node } of stretches.splice(count)) node.remove();
  while (stretches.length < count) {
    const node = $("#score").appendChild(element("div", { className: "stretch" }));
    stretches.push({ index: stretches.length, node, notes: [], bars: [] });
    watcher.observe(node);
  }
  if (session.measure > session.piece.measures.length) select(0);
  stretches.filter(({ isVisible }) => isVisible).forEach(load);
  paint();
});

on("selection", () => {
  paint();
  reveal(barOf(session.measure));
});
