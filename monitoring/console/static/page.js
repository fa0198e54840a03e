// What every page does.

import { accounts, agreed, record, undo, undoLast } from "./actions.js";
import { bind } from "./keys.js";
import { isolated } from "./toast.js";

const YEAR_SECONDS = 365 * 86_400;

bind("q", () => location.assign("/queue"));

const undoButton = document.querySelector("#toast button");
if (undoButton) {
  undoButton.addEventListener("click", undoLast);
  bind("u", undoLast);
}

// On the document, because live updates replace these buttons.
document.addEventListener("click", async ({ target }) => {
  const data = target.closest("button")?.dataset ?? {};
  if (data.undo) {
    const count = Number(data.accounts);
    const question = `Undo the verdict on ${accounts(count)}?`;
    if (count === 1 || (await agreed(question, "What stood before it stands again."))) undo(Number(data.undo));
  } else if (data.acknowledge) {
    const name = isolated(target.closest("li").querySelector(".name").textContent);
    record("acknowledgements", { account: JSON.parse(data.acknowledge) }, () => `Marked ${name} as checked on.`);
  }
});

const naming = document.querySelector("#naming");
if (naming) {
  document.querySelector("#show-naming").addEventListener("click", () => naming.showModal());
  naming.addEventListener("submit", ({ target }) => {
    const name = encodeURIComponent(target.elements.moderator.value);
    document.cookie = `lurewatch_name=${name}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`;
    location.reload();
  });
}
