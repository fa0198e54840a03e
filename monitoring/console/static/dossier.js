// The verdict on an account's or a campaign's page. Neither updates by itself, so a verdict is on what was read.

import "./page.js";
import { accounts, agreedForAll, judge } from "./actions.js";
import { isolated } from "./toast.js";

const note = document.querySelector("#note");
const opposite = document.querySelector("#opposite");
const boxes = () => [...document.querySelectorAll("[name=except]")];
const ticked = () => boxes().filter((box) => box.checked).map((box) => box.value);
let sending = false;

function showCoverage() {
  const left = ticked().length;
  const coverage = `Covers ${accounts(boxes().length - left)}${left ? `, with ${left} left out` : ""}`;
  document.querySelector("#coverage").textContent = coverage;
  document.querySelector("#opposite-choice").hidden = !left;
}

function agreedForMembers(label, left) {
  const fate = opposite.checked ? "the opposite verdict" : "no verdict";
  const detail = left ? `The ${accounts(left)} that you left out will get ${fate}.` : "No member is left out.";
  return agreedForAll(label, boxes().length - left, `${detail} You can undo this.`);
}

async function give(label) {
  const verdict = { ...JSON.parse(document.querySelector("#subject").value), label, note: note.value };
  const left = ticked();
  if (verdict.campaign) {
    if (!(await agreedForMembers(label, left.length))) return;
    Object.assign(verdict, { exceptions: left.map((value) => JSON.parse(value)), opposite: opposite.checked });
  }
  if (await judge(verdict, isolated(document.querySelector("h1").textContent))) {
    if (note.value === verdict.note) note.value = "";
  } else {
    // The table has been redrawn with the winner's verdict, but these choices were work.
    for (const box of boxes()) box.checked ||= left.includes(box.value);
    if (opposite) showCoverage();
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

if (opposite) {
  const members = document.querySelector("#members");
  members.addEventListener("change", showCoverage);
  new MutationObserver(showCoverage).observe(members, { childList: true });
  showCoverage();
}
