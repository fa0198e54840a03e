"""How the shadow's scores differ from the live model's."""

import numpy as np

from monitoring.readings import Comparison
from streams.detecting.standing import Standing


class Compared:
    """The accounts that both models score, and whom each flags. For any thread: it copies what it reads."""

    def __init__(self, standing: Standing) -> None:
        with standing.held_still():
            findings, accounts, lineup = standing.findings, standing.store.accounts, standing.lineup
            self.rows = np.flatnonzero(~np.isnan(findings["bot_score"] + findings["shadow_score"]))
            self.live, self.shadow = findings["bot_score"][self.rows], findings["shadow_score"][self.rows]
            self._flags = {
                "live": self.live >= standing.rules.threshold(lineup.threshold),
                "shadow": self.shadow >= standing.rules.threshold(lineup.shadow_threshold),
            }
            self._judged = {label: accounts.labelled(label, self.rows) for label in ("bot", "human")}
            self._may_alert = (
                ~findings["bot_alert"][self.rows] & ~accounts.judged(self.rows) & accounts.in_play(self.rows)
            ) & ~standing.allows(accounts.index.keys[self.rows])
        self.newly_flagged = self._flags["shadow"] & ~self._flags["live"]
        self.no_longer_flagged = self._flags["live"] & ~self._flags["shadow"]

    def counts(self) -> Comparison:
        def flagged(among: np.ndarray | bool) -> dict[str, int]:
            return {model: int((flags & among).sum()) for model, flags in self._flags.items()}

        return Comparison(
            scored_by_both=len(self.rows),
            flagged=flagged(True),
            newly_flagged=int(self.newly_flagged.sum()),
            no_longer_flagged=int(self.no_longer_flagged.sum()),
            would_alert=int((self._flags["shadow"] & self._may_alert).sum()),
            judged_bots=int(self._judged["bot"].sum()),
            judged_bots_flagged=flagged(self._judged["bot"]),
            judged_humans=int(self._judged["human"].sum()),
            judged_humans_flagged=flagged(self._judged["human"]),
        )

    def farthest_apart(self, among: np.ndarray, most: int) -> np.ndarray:
        """Places in `rows`."""
        places = np.flatnonzero(among)
        return places[np.argsort(-abs(self.shadow - self.live)[places], kind="stable")[:most]]
