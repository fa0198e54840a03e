"""From a few confirmed bots to the rest of their family. docs/reference/campaigns.md gives the method."""

from models.kinship.search import find_associates
from models.kinship.verdicts import Kin, confirmed_and_cleared

__all__ = ["Kin", "confirmed_and_cleared", "find_associates"]
