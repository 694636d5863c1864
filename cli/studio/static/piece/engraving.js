// Putting the server's engraving on the page. It is measured from its paths' own numbers, since a
// hidden drawing cannot be asked.

import { rectangle } from "../shared/dom.js";

const AROUND_A_BAR = 250; // in the drawing's units, of which a staff is 720 high
const OVER_A_LINE = 450;
const MARGIN = 120;
const UNITS_A_PIXEL = 2.4; // of the engraver's, which makes a staff 30 pixels high
const NARROWEST = 900;

let drawings = 0;

/** The width to engrave at for this node; in steps, so that not every resizing needs it done. */
export function widthFor(node) {
  return Math.max(100 * Math.round(node.offsetWidth * UNITS_A_PIXEL / 100), NARROWEST);
}

/** Of some notes, the one whose head is nearest to a click. `drawingOf` finds a note's drawing. */
export function nearestNote(notes, drawingOf, { clientX, clientY }) {
  function distance(note) {
    const box = headOf(drawingOf(note))?.getBoundingClientRect();
    if (!box) return Infinity;
    return Math.hypot(box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY);
  }
  return least(notes, distance);
}

export const headOf = (drawing) => drawing?.querySelector(".notehead") ?? drawing;
export const least = (items, size) => items.toSorted((a, b) => size(a) - size(b))[0];

/**
 * Without its style sheet, and with signs of its own: a new sheet, or a sign that other drawings
 * refer to, would have the browser restyle the whole score.
 */
function parsed(svg) {
  const [, id] = svg.match(/<svg[^>]* id="(\w+)"/);
  const own = svg.replaceAll(id, `drawing${++drawings}`).replace(/<style[^]*?<\/style>/g, "");
  return new DOMParser().parseFromString(own.replace(/>\n\s*</g, "><"), "image/svg+xml")
    .documentElement;
}

/** From the first staff's top left to the last's bottom right. */
function boxOf(measure) {
  const lines = [...measure.querySelectorAll(":scope > g.staff > path")];
  const [first, last] = [lines[0], lines.at(-1)].map((line) =>
    line?.getAttribute("d").match(/-?\d+/g).map(Number) ?? [0, 0, 0, 0]
  );
  return [first[0], first[1], last[2], last[3]];
}

/** Ends the drawing at a `right` or `bottom` edge of its music. */
function crop(drawing, { right, bottom }) {
  const inner = drawing.querySelector("svg.definition-scale");
  const margin = inner.querySelector("g.page-margin").getAttribute("transform");
  const [left, top] = margin.match(/\d+/g).map(Number);
  const { width, height } = inner.viewBox.baseVal;
  const scale = drawing.viewBox.baseVal.width / width;
  const size = [right ? right + left : width, bottom ? bottom + top : height];
  inner.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  drawing.setAttribute("viewBox", `0 0 ${size.map((side) => side * scale).join(" ")}`);
}

/**
 * Returns a rectangle behind each measure, for pointing at it and tinting it.
 * Of a piece that has `more` measures than are drawn, the last line is left out: it may be short.
 */
export function showEngraving(container, svg, more = 0) {
  const drawing = parsed(svg);
  const measures = () => [...drawing.querySelectorAll("g.measure")];
  const [first, ...later] = drawing.querySelectorAll("g.system");
  if (later.length && more > measures().length) {
    crop(drawing, { bottom: boxOf(later.at(-1).querySelector("g.measure"))[1] - OVER_A_LINE });
    later.at(-1).remove();
  } else if (!later.length && first.querySelectorAll("g.measure").length === 1 && !more) {
    crop(drawing, { right: boxOf(measures()[0])[2] + AROUND_A_BAR });
  }
  container.replaceChildren(drawing);
  drawing.setAttribute("aria-hidden", "true");
  return measures().map((measure) => {
    const [left, top, right, bottom] = boxOf(measure);
    const bar = rectangle([left, top - AROUND_A_BAR, right, bottom + AROUND_A_BAR], "bar");
    measure.prepend(bar);
    return bar;
  });
}

/** Has a drawing that is on show fill its place with this part of it. */
export function zoomTo(part) {
  const inner = part.closest("svg.definition-scale");
  const { left, top, right, bottom } = part.getBoundingClientRect();
  const inward = (x, y) => new DOMPoint(x, y).matrixTransform(inner.getScreenCTM().inverse());
  const [from, to] = [inward(left, top), inward(right, bottom)];
  const size = `${to.x - from.x + 2 * MARGIN} ${to.y - from.y + 2 * MARGIN}`;
  inner.setAttribute("viewBox", `${from.x - MARGIN} ${from.y - MARGIN} ${size}`);
  inner.ownerSVGElement.setAttribute("viewBox", `0 0 ${size}`);
}

/** An upright line through the rectangle of a bar. */
export function cursorIn(bar, x, width) {
  const [top, height] = [bar.y.baseVal.value, bar.height.baseVal.value];
  return bar.parentNode.appendChild(rectangle([x - width, top, x, top + height], "cursor"));
}
