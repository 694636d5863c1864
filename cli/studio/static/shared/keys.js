// Keys that work wherever the focus is, but for a field that is being typed in.

const TYPED_IN = "textarea, input:not([type=checkbox], [type=range], [type=file])";
const CONTROLS = "button, summary, a, input";

/** An input method's Enter chooses characters, and ends nothing. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** `actionFor` gets a key's name, such as "a", "T", " " or "Ctrl+z", and may return its action. */
export function onKeys(actionFor) {
  addEventListener("keydown", (event) => {
    const { target, key, altKey, shiftKey } = event;
    const isCommand = (event.ctrlKey || event.metaKey) && !altKey;
    if (event.defaultPrevented || !key || target.matches?.(TYPED_IN)) return;
    const isTheControls = target.matches?.("select, [type=range]") ||
      (target.matches?.(CONTROLS) && [" ", "Enter"].includes(key));
    if (!isCommand && (isTheControls || (altKey && key.length > 1))) return;
    const name = isCommand ? `Ctrl+${shiftKey ? "Shift+" : ""}${key.toLowerCase()}` : key;
    const action = actionFor({ Backspace: "Delete", "Ctrl+y": "Ctrl+Shift+z" }[name] ?? name);
    if (!action) return;
    event.preventDefault();
    new Promise((done) => done(action(event))); // so that its failure is shown
  });
}

// A control that was clicked lets the focus go, or Space and Enter would press it again.
let isPointing = false;
addEventListener("pointerdown", () => isPointing = true, true);
addEventListener("keydown", () => isPointing = false, true);
for (
  const [name, controls] of [["click", "button, summary, [type=checkbox]"], [
    "change",
    "select, [type=range]",
  ]]
) {
  addEventListener(name, ({ target }) => isPointing && target.closest?.(controls)?.blur());
}
