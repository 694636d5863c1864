// The one message of a page. It goes when the user does the next thing.

import { $, element } from "./dom.js";

/** With `undo`, it offers to take back what it reports. */
export function say(text, { isError = true, undo = null } = {}) {
  const buttons = [["Undo", undo], ["Dismiss", () => say("")]].filter(([, action]) => action);
  $("#message").replaceChildren(
    element("span", {}, text),
    ...buttons.map(([name, onclick]) => element("button", { onclick }, name)),
  );
  $("#message").classList.toggle("error", isError);
  $("#message").hidden = !text;
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message);
});
