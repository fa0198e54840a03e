"""How much a detector holds, and for how long. Every bound on a count follows from the cap on accounts."""

from dataclasses import dataclass

from graphstore.errors import LurewatchError

_SMALLEST_FLOOR = 50_000
_FEWEST_CASES = 20_000


@dataclass(frozen=True)
class Retention:
    max_accounts: int = 1_200_000
    days: float = 90.0

    def __post_init__(self) -> None:
        if self.max_accounts < 1:
            raise LurewatchError(f"The cap on accounts must be at least 1, but is {self.max_accounts}.")
        if not self.days > 0:
            raise LurewatchError(f"The retention must be more than 0 days, but is {self.days}.")

    @property
    def seconds(self) -> float:
        return self.days * 86_400

    @property
    def accounts_left(self) -> int:
        """After an eviction. The room that it leaves pays for the next."""
        return self.max_accounts - self.max_accounts * 3 // 20

    @property
    def most_under_review(self) -> int:
        """Accounts spared however idle. More would crowd out those that have yet to be scored."""
        return self.max_accounts // 2

    @property
    def floor(self) -> int:
        """Rows of each kind that never expire by age, so that an old recording of modest size stays whole."""
        return max(self.max_accounts * 5 // 2, _SMALLEST_FLOOR)

    @property
    def most_traces(self) -> int:
        return 4 * self.floor

    @property
    def most_content(self) -> int:
        return 20 * self.floor

    @property
    def most_cases(self) -> int:
        return max(self.max_accounts // 2, _FEWEST_CASES)
