// Keeps the page current: when the change token moves, fetches the page again and swaps its `data-live` regions.

import { changeToken, page } from "./api.js";

const POLL_MS = 1_500;
// The stream's clock and counts move without the token, so a page that shows them also refreshes this often.
const POLLS_PER_STREAM_REFRESH = 4;

const warning = document.querySelector("#connection");
const shown = new Map([...document.querySelectorAll("[data-live]")].map((region) => [region.id, region.innerHTML]));
let token = document.body.dataset.token;
let previous = Promise.resolve();

// A page may ask for more than its own address gives, and use what comes back.
export const hooks = { address: () => location.pathname + location.search, refreshed() {} };

// `force` is for the moderator's own actions, whose results belong under their pointer too.
// One runs at a time, so that an older page can never replace a newer.
export function refresh({ force = false } = {}) {
  const run = async () => {
    const fresh = await page(hooks.address());
    const swapped = [...fresh.querySelectorAll("[data-live]")].map((region) => swap(region, force));
    // A region that was in use is tried again at the next poll.
    if (swapped.every(Boolean)) token = fresh.body.dataset.token;
    hooks.refreshed(fresh);
  };
  previous = previous.then(run, run);
  return previous;
}

function swap(fresh, force) {
  const region = document.getElementById(fresh.id);
  if (!region || shown.get(fresh.id) === fresh.innerHTML) return true;
  if (!force && inUse(region)) return false;
  shown.set(fresh.id, fresh.innerHTML);
  const controls = () => [...region.querySelectorAll("a, button, input")];
  const focused = controls().indexOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  // The link nearest to where the focus was: a button there might be the next row's, under a second Enter.
  if (focused >= 0) {
    const near = controls().slice(0, focused + 1).findLast((control) => control.matches("a"));
    (near ?? document.querySelector("main")).focus({ preventScroll: true });
  }
  return true;
}

function inUse(region) {
  const selection = getSelection();
  return (
    region.querySelector("li:hover, :focus") !== null ||
    (!selection.isCollapsed && selection.containsNode(region, true))
  );
}

async function poll(turn) {
  const streamDue = "followsStream" in document.body.dataset && turn % POLLS_PER_STREAM_REFRESH === 0;
  try {
    if (!document.hidden && (streamDue || (await changeToken()) !== token)) await refresh();
    warning.hidden = true;
  } catch {
    warning.hidden = false;
  }
  setTimeout(poll, POLL_MS, turn + 1);
}

if (token) setTimeout(poll, POLL_MS, 1);
