"""From a few confirmed bots to the rest of their family. docs/associates.md gives the method."""

from models.kinship.search import find_associates
from models.kinship.verdicts import Kin

__all__ = ["Kin", "find_associates"]
