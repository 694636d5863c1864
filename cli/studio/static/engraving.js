// Putting the server's engraving on the page.

import { rectangle } from "./dom.js";

/** Returns a rectangle behind each measure, for pointing at it and tinting it. */
export function showEngraving(container, svg) {
  const drawing = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  container.replaceChildren(drawing);
  drawing.setAttribute("aria-hidden", "true");
  return [...drawing.querySelectorAll("g.measure")].map((measure) => {
    // From the paths' own numbers, since a hidden drawing cannot be measured.
    const lines = [...measure.querySelectorAll(":scope > g.staff > path")];
    const [first, last] = [lines[0], lines.at(-1)].map((line) =>
      line?.getAttribute("d").match(/-?\d+/g).map(Number) ?? [0, 0, 0, 0]
    );
    const bar = rectangle([first[0], first[1] - 250, last[2], last[3] + 250], "bar");
    measure.prepend(bar);
    return bar;
  });
}
