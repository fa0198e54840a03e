// The verdict on an account's or a campaign's page. Neither updates by itself, so a verdict is on what was read.

import "./page.js";
import { accounts, agreedForAll, judge } from "./actions.js";
import { drafts, notes } from "./drafts.js";
import { isolated } from "./toast.js";

const note = document.querySelector("#note");
const opposite = document.querySelector("#opposite");
const boxes = () => [...document.querySelectorAll("[name=except]")];
const ticked = () => boxes().filter((box) => box.checked).map((box) => box.value);
const ticks = drafts("except");
const draft = document.querySelector("#subject").dataset.case;
let sending = false;

function showCoverage() {
  const left = ticked().length;
  const coverage = `Covers ${accounts(boxes().length - left)}${left ? `, with ${left} left out` : ""}`;
  document.querySelector("#coverage").textContent = coverage;
  document.querySelector("#opposite-choice").hidden = !left;
}

function showTicks() {
  for (const box of boxes()) box.checked = ticks.get(box.value) ?? box.defaultChecked;
  showCoverage();
}

function overruled(label) {
  return boxes().filter(({ checked, dataset }) => {
    if (!dataset.label) return false;
    return checked ? opposite.checked && dataset.label === label : dataset.label !== label;
  }).length;
}

function agreedForMembers(label, left) {
  const fate = opposite.checked ? "the opposite verdict" : "no verdict";
  const detail = left ? `The ${accounts(left)} that you left out will get ${fate}.` : "No member is left out.";
  const warning = overruled(label) ? ` It overrules the verdict on ${accounts(overruled(label))}.` : "";
  return agreedForAll(label, boxes().length - left, `${detail}${warning} You can undo this.`);
}

async function give(label) {
  const verdict = { ...JSON.parse(document.querySelector("#subject").value), label, note: note.value };
  const left = ticked();
  if (verdict.campaign) {
    if (!(await agreedForMembers(label, left.length))) return;
    Object.assign(verdict, { exceptions: left.map((value) => JSON.parse(value)), opposite: opposite.checked });
  }
  const given = await judge(verdict, isolated(document.querySelector("h1").textContent));
  if (given && note.value === verdict.note) {
    note.value = "";
    notes.delete(draft);
  }
}

for (const button of document.querySelectorAll("[data-verdict]")) {
  button.addEventListener("click", async () => {
    // A second press would lose the race against the first.
    if (sending) return;
    sending = true;
    await give(button.dataset.verdict);
    sending = false;
  });
}

if (note) {
  note.value = notes.get(draft) ?? "";
  note.addEventListener("input", () => notes.set(draft, note.value));
}

if (opposite) {
  const members = document.querySelector("#members");
  members.addEventListener("change", ({ target }) => {
    ticks.set(target.value, target.checked);
    showCoverage();
  });
  new MutationObserver(showTicks).observe(members, { childList: true });
  showTicks();
}
