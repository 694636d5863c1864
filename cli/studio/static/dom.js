// Making and finding elements. Text always goes in as text.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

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

export function say(text) {
  $("#message span").textContent = text;
  $("#message").hidden = !text;
}

$("#message button").onclick = () => say("");
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message);
});

export function reveal(node) {
  node?.scrollIntoView({ block: "nearest" });
}

export function row(...cells) {
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}
