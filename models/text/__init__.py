"""What can be measured of a post from its text alone. See docs/reference/features.md."""

from models.text.analysis import TextSignals, analyse

__all__ = ["TextSignals", "analyse"]
