// Writes, their feedback, and undo.

import { Refusal, send } from "./api.js";
import { refresh } from "./live.js";
import { say } from "./toast.js";

const VERBS = { bot: "Confirm", human: "Dismiss" };
const AS = { bot: "as bots", human: "as not bots" };
const done = [];
let previous = Promise.resolve();
let unanswered = 0;

// A write that still waits its turn would be lost with the page.
addEventListener("beforeunload", (event) => {
  if (unanswered) event.preventDefault();
});

export const accounts = (count) => `${count.toLocaleString("en")} account${count === 1 ? "" : "s"}`;

// Writes go in the order of the keys, so that a quick undo finds the verdict before it.
function inTurn(work) {
  unanswered += 1;
  previous = previous.then(async () => {
    let succeeded = true;
    try {
      await work();
    } catch (error) {
      succeeded = false;
      say(explain(error), { trouble: true });
    }
    unanswered -= 1;
    // If the server is away, the poll says so.
    await refresh({ force: true }).catch(() => {});
    return succeeded;
  });
  return previous;
}

function explain(error) {
  if (!(error instanceof Refusal)) return "The server did not answer. Check the audit log before you try again.";
  return `${error.status === 409 ? "Someone got there first" : "Not saved"}: ${error.message}.`;
}

export function act(path, body, message) {
  return inTurn(async () => {
    await send(path, body);
    say(message);
  });
}

// `describe` words the audit entry, and `undone` is called if it is taken back from this page.
export function record(path, body, describe, undone = () => {}) {
  return inTurn(async () => {
    const entry = await send(path, body);
    done.push({ id: entry.id, message: describe(entry), undone });
    say(describe(entry), { undoable: true });
  });
}

export function judge(verdict, name, undone) {
  const describe = (entry) => {
    const rest = entry.opposed ? `, and gave ${entry.opposed.toLocaleString("en")} the opposite verdict` : "";
    return `${VERBS[verdict.label]}ed ${entry.campaign ? accounts(entry.accounts) : name}${rest}.`;
  };
  return record("verdicts", verdict, describe, undone);
}

export function undoLast() {
  return inTurn(async () => {
    if (done.length) await takeBack(done.at(-1).id);
    else say("Nothing to undo on this page. Earlier verdicts are in the audit log.");
  });
}

export const undo = (id) => inTurn(() => takeBack(id));

async function takeBack(id) {
  const place = done.findIndex((action) => action.id === id);
  const action = done[place];
  try {
    await send(`verdicts/${id}/undo`);
  } catch (error) {
    // One that the server refuses would block all those before it.
    if (action && error instanceof Refusal && error.status < 500) done.splice(place, 1);
    throw error;
  }
  if (action) done.splice(place, 1);
  action?.undone();
  say(action ? `Undone: ${action.message}` : `Entry ${id} is undone.`);
}

// Anything that covers many accounts first shows how many.
export function agreed(question, detail) {
  const dialog = document.querySelector("#for-all");
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector("p").textContent = detail;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

export const agreedForAll = (label, count, detail) => agreed(`${VERBS[label]} ${accounts(count)} ${AS[label]}?`, detail);
