"""How many cases of each kind a day adds to the queue."""

from msgspec import Struct

from monitoring.errors import MonitoringError

DAILY_BUDGET = 200


class Budget(Struct, frozen=True):
    bot: int = DAILY_BUDGET
    campaign: int = DAILY_BUDGET
    susceptible: int = DAILY_BUDGET

    def __post_init__(self) -> None:
        if (least := min(self.bot, self.campaign, self.susceptible)) < 0:
            raise MonitoringError(f"the daily budget cannot be negative, and is {least}")

    def of(self, kind: str) -> int:
        return int(getattr(self, kind))


USUAL_BUDGET = Budget()
