// Making and finding elements. Text always goes in as text.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];
export const sleep = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export function rectangle([left, top, right, bottom], className) {
  return shape("rect", {
    x: left,
    y: top,
    width: right - left,
    height: bottom - top,
    class: className,
  });
}

/** Scrolls the pane that holds a node, but never the page, until the node is in view. */
export function reveal(node) {
  const pane = node?.closest(".pane");
  if (!pane) return;
  const [box, view] = [node.getBoundingClientRect(), pane.getBoundingClientRect()];
  // With a margin, so that the next line is seen coming; its start shows if it cannot all fit.
  function shift(start, end, size) {
    const margin = Math.max(Math.min(size / 6, (size - end + start) / 2), 0);
    return Math.min(start - margin, Math.max(end + margin - size, 0));
  }
  pane.scrollBy(
    shift(box.left - view.left, box.right - view.left, pane.clientWidth),
    shift(box.top - view.top, box.bottom - view.top, pane.clientHeight),
  );
}

/** A cell may be given as [heading, content], for narrow pages that show no table head. */
export function row(...cells) {
  function made(cell) {
    const [heading, content] = Array.isArray(cell) ? cell : ["", cell];
    const td = element("td", {}, content);
    if (heading) td.dataset.heading = heading;
    return td;
  }
  return element("tr", {}, ...cells.map(made));
}

/** Of buttons of which one is pressed: the one whose `data-${name}` has this value. */
export function press(name, value) {
  for (const button of $$(`button[data-${name}]`)) {
    button.ariaPressed = String(button.dataset[name] === value);
  }
}
