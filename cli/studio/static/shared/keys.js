// Keys that work wherever the focus is, but for a field that is being typed in.

const TYPED_IN = "textarea, input:not([type=checkbox], [type=range], [type=file])";
const CONTROLS = "button, summary, a, input";
const SAME_AS = { Backspace: "Delete", "Ctrl+backspace": "Ctrl+delete", "Ctrl+y": "Ctrl+Shift+z" };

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
    const action = actionFor(SAME_AS[name] ?? name);
    if (!action) return;
    event.preventDefault();
    new Promise((done) => done(action(event))); // so that its failure is shown
  });
}

// A control that was clicked lets the focus go, or Space and Enter would press it again.
let isPointing = false;
addEventListener("pointerdown", () => isPointing = true, true);
addEventListener("keydown", () => isPointing = false, true);
function letGoAfter(eventName, controls) {
  addEventListener(eventName, ({ target }) => isPointing && target.closest?.(controls)?.blur());
}
letGoAfter("click", "button, summary, [type=checkbox], [type=file]");
letGoAfter("change", "select, [type=range]");
