"""How much a detector holds, and for how long."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Retention:
    max_accounts: int = 2_000_000
    days: float = 90.0
