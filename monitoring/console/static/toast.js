// One line of feedback, which screen readers announce.

const SHOWN_MS = 10_000;
const toast = document.querySelector("#toast");
const undoButton = toast.querySelector("button");
let timer;

export function say(text, { undoable = false, trouble = false } = {}) {
  toast.querySelector("p").textContent = text;
  toast.classList.add("shown");
  toast.classList.toggle("trouble", trouble);
  if (undoButton) undoButton.hidden = !undoable;
  clearTimeout(timer);
  timer = setTimeout(hideWhenIdle, SHOWN_MS);
}

function hideWhenIdle() {
  if (toast.matches(":hover, :focus-within")) {
    timer = setTimeout(hideWhenIdle, SHOWN_MS);
    return;
  }
  toast.classList.remove("shown");
  toast.querySelector("p").textContent = "";
}

// Keeps a name from reordering the sentence around it.
export const isolated = (name) => `\u2068${name}\u2069`;
