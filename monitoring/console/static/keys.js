// Single-key shortcuts. A key presses, or focuses, the control that names it in `aria-keyshortcuts`.

const OFF = "lurewatch.keys-off";
const actions = new Map();
const toggle = document.querySelector("#keys-on");

// For keys that no control stands for. A key that is held down acts once, unless it `repeats`.
export function bind(key, run, { repeats = false } = {}) {
  actions.set(key, { run, repeats });
}

const isField = (element) => element.matches("input:not([type=checkbox]), textarea, select");

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const dialog = document.querySelector("dialog[open]");
  if (isField(event.target)) {
    if (event.key === "Escape" && !dialog) {
      event.preventDefault();
      leave(event.target);
    }
    return;
  }
  if (!toggle.checked) return;
  if (event.key === "Enter" && event.target.matches("a, button, summary, input")) return;
  const named = `[aria-keyshortcuts="${CSS.escape(event.key)}"]`;
  const control = dialog ? dialog.querySelector(named) : document.querySelector(`${named}:not(dialog *)`);
  const action = dialog ? undefined : actions.get(event.key);
  if (!control && !action) return;
  event.preventDefault();
  if (event.repeat && !action?.repeats) return;
  if (action) action.run();
  else if (isField(control)) control.focus();
  else control.click();
}

export function leave(field) {
  field.blur();
  document.querySelector(".case[aria-current]")?.focus({ preventScroll: true });
}

document.addEventListener("keydown", press);
document.querySelector("#show-help").addEventListener("click", () => document.querySelector("#help").showModal());
toggle.checked = !localStorage.getItem(OFF);
toggle.addEventListener("change", () => localStorage.setItem(OFF, toggle.checked ? "" : "yes"));
