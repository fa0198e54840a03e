// The queue's rows. An update changes a row where it stands and adds new ones at the end; only `rank` reorders.

// The server takes this many ids to keep.
const MAX_ROWS = 200;
const list = document.querySelector("#cases");
let ranking = [...list.children].map((row) => row.dataset.case);

export const rows = () => [...list.children];
export const rowOf = (id) => rows().find((row) => row.dataset.case === id);

export function merge(fresh) {
  const listed = [...fresh.querySelectorAll("#cases > li")];
  const known = new Map([...fresh.querySelectorAll(".case")].map((row) => [row.dataset.case, row]));
  ranking = listed.map((row) => row.dataset.case);
  for (const row of rows()) {
    if (known.has(row.dataset.case)) update(row, known.get(row.dataset.case));
    else blank(row);
  }
  for (const row of listed) {
    if (rowOf(row.dataset.case) || list.children.length >= MAX_ROWS) continue;
    row.dataset.arrived = "late";
    list.append(row);
  }
}

// The element itself stays, and with it the focus.
function update(row, fresh) {
  Object.assign(row.dataset, fresh.dataset);
  row.className = fresh.className;
  if (row.innerHTML === fresh.innerHTML) return;
  if (row.querySelector(":focus")) row.focus({ preventScroll: true });
  row.replaceChildren(...fresh.childNodes);
}

// An erased account leaves the screen at once, but its row holds the place.
function blank(row) {
  row.dataset.status = "gone";
  row.classList.add("settled");
  row.querySelector(".line").replaceChildren(Object.assign(document.createElement("span"), {
    className: "outcome quiet",
    textContent: "No longer a case",
  }));
  row.querySelector(".why").replaceChildren();
}

export function isRanked() {
  const shown = rows().map((row) => row.dataset.case);
  return shown.length === ranking.length && shown.every((id, place) => id === ranking[place]);
}

// The cases that were added at the end but rank above some that were there before, or that had no room.
export function outranking() {
  let lowest = -1;
  const unshown = ranking.filter((id) => !rowOf(id)).length;
  return unshown + rows().filter((row) => {
    const place = ranking.indexOf(row.dataset.case);
    lowest = Math.max(lowest, place);
    return row.dataset.arrived && place >= 0 && place < lowest;
  }).length;
}

export function rank() {
  list.replaceChildren(...ranking.map(rowOf).filter(Boolean));
  for (const row of rows()) delete row.dataset.arrived;
}
