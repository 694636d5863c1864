// Boxes to tick, one for each hand, voice or part of the piece.

import { element } from "../shared/dom.js";
import { ask } from "./session.js";

const boxesIn = (container) => [...container.querySelectorAll("input")];

/** The names of the lines that are ticked, or else of those that are not. */
export function linesIn(container, isTicked = true) {
  return boxesIn(container).filter(({ checked }) => checked === isTicked).map(({ value }) => value);
}

/** All are ticked, but for those that were unticked before. */
export async function showLines(container) {
  const lines = await ask("lines");
  const unticked = linesIn(container, false);
  container.replaceChildren(...lines.map(({ name, label }) => {
    const box = element("input", { type: "checkbox", value: name });
    box.checked = !unticked.includes(name);
    return element("label", {}, box, ` ${label}`);
  }));
}
