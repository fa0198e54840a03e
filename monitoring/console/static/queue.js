// Working the queue: the selection, its evidence, and verdicts and claims on it.

import "./page.js";
import { act, agreedForAll, judge } from "./actions.js";
import { moderator, page } from "./api.js";
import { notes } from "./drafts.js";
import { bind, leave } from "./keys.js";
import { hooks, refresh } from "./live.js";
import { isRanked, merge, outranking, rank, rowOf, rows } from "./rows.js";
import { isolated, say } from "./toast.js";

// Long enough that holding `j` asks for no evidence on the way.
const PREVIEW_DELAY_MS = 60;
const PLACE = `lurewatch.place${location.search}`;

const note = document.querySelector("#note");
const claimButton = document.querySelector("#claim");
const preview = document.querySelector("#preview");
const rerankButton = document.querySelector("#rerank");
const sending = new Set();
let selected;
let previewTimer;

const nameOf = (row) => (row.querySelector(".name") ?? row.querySelector(".outcome")).textContent;
const isOpen = (row) => row.dataset.status === "open" && !sending.has(row);

function select(row, { focus = true } = {}) {
  if (row !== selected) {
    selected?.removeAttribute("aria-current");
    selected?.setAttribute("tabindex", "-1");
    selected = row;
    row?.setAttribute("aria-current", "true");
    row?.setAttribute("tabindex", "0");
    if (row) sessionStorage.setItem(PLACE, row.dataset.case);
    if (row && note) note.value = notes.get(row.dataset.case) ?? "";
    loadPreview();
  }
  showState();
  if (row && focus) {
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }
}

function step(by) {
  const all = rows();
  select(all[all.indexOf(selected) + by] ?? selected);
}

function loadPreview() {
  const row = selected;
  clearTimeout(previewTimer);
  // One case's evidence must never sit under another's name.
  preview.replaceChildren();
  if (!row || row.dataset.status === "gone") return;
  previewTimer = setTimeout(async () => {
    const evidence = await page(`/queue/preview?${new URLSearchParams({ case: row.dataset.case })}`).catch(() => null);
    if (row === selected) preview.replaceChildren(...(evidence?.body.childNodes ?? ["The evidence did not load."]));
  }, PREVIEW_DELAY_MS);
}

function showState() {
  document.querySelector("#inspector").hidden = !selected;
  document.querySelector("#nothing").hidden = Boolean(selected);
  const waiting = outranking();
  const offer = waiting ? `Rank ${waiting} new` : isRanked() ? "Up to date" : "Rank afresh";
  if (rerankButton.firstChild.textContent !== offer) rerankButton.firstChild.textContent = offer;
  rerankButton.classList.toggle("solid", waiting > 0);
  if (!selected || !note) return;
  document.querySelector("#selected").textContent = nameOf(selected);
  claimButton.firstChild.textContent = selected.dataset.claimedBy === moderator ? "Release" : "Claim";
  for (const button of document.querySelectorAll(".controls button")) {
    button.setAttribute("aria-disabled", !isOpen(selected));
  }
}

// A case that someone has just settled must not be overturned by a key that was already on its way.
function workable() {
  const outcome = selected?.querySelector(".outcome");
  const advice = selected?.querySelector("a") ? " Open the case to judge it." : "";
  if (outcome) say(`${outcome.textContent}.${advice}`, { trouble: true });
  return selected && isOpen(selected);
}

async function give(label) {
  if (!workable()) return;
  const row = selected;
  const { case: id, kind, size, version } = row.dataset;
  const verdict = { case: id, label, version: Number(version), note: note.value };
  const detail =
    "Earlier exceptions are left out, and so is any member that a moderator has judged otherwise. Open it to choose.";
  if (kind === "campaign" && !(await agreedForAll(label, Number(size), detail))) return;
  sending.add(row);
  select(rows().slice(rows().indexOf(row)).find(isOpen) ?? row);
  const given = await judge(verdict, isolated(nameOf(row)), () => select(rowOf(id) ?? selected));
  sending.delete(row);
  if (given) notes.delete(id);
  if (given && row === selected) note.value = "";
  showState();
}

function toggleClaim() {
  if (!workable()) return;
  const { case: id, claimedBy } = selected.dataset;
  const name = isolated(nameOf(selected));
  if (claimedBy === moderator) act("claims/release", { case: id }, `Released ${name}.`);
  else act("claims", { case: id }, `Claimed ${name}.`);
}

hooks.address = () => {
  const query = new URLSearchParams(location.search);
  for (const row of rows()) query.append("keep", row.dataset.case);
  return `/queue?${query}`;
};

hooks.refreshed = (fresh) => {
  const size = selected?.dataset.size;
  merge(fresh);
  // A verdict would now cover other members than the evidence shows.
  if (selected?.dataset.status === "gone" || selected?.dataset.size !== size) loadPreview();
  select(selected ?? rows()[0], { focus: false });
};

bind("j", () => step(1), { repeats: true });
bind("k", () => step(-1), { repeats: true });
bind("Enter", () => selected?.querySelector("a")?.click());

for (const event of ["click", "focusin"]) {
  document.querySelector("#cases").addEventListener(event, ({ target }) => {
    select(target.closest(".case") ?? selected, { focus: false });
  });
}

rerankButton.addEventListener("click", async () => {
  rank();
  // A full list has had no room for the newest rows until now.
  if (!isRanked()) await refresh().then(rank, () => {});
  select(rows()[0]);
});

if (note) {
  note.addEventListener("input", () => notes.set(selected.dataset.case, note.value));
  note.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.stopPropagation();
    leave(note);
  });
  claimButton.addEventListener("click", toggleClaim);
  for (const button of document.querySelectorAll("[data-verdict]")) {
    // The second half of a double click would land on the next case.
    button.addEventListener("click", (event) => event.detail < 2 && give(button.dataset.verdict));
  }
}

select(rowOf(sessionStorage.getItem(PLACE)) ?? rows()[0], { focus: false });
selected?.scrollIntoView({ block: "nearest" });
