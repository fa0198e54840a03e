"""A command's results as it was asked to give them: as JSON or tables, and perhaps as a page too."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lurewatch.reports import Report
from lurewatch.reports.text import print_report
from lurewatch.terminal import say


def give(results: dict[str, Any], report_of: Callable[..., Report], as_json: bool, out: Path | None) -> None:
    """The page has room for more than the terminal, so `report_of` is told which it writes for."""
    if as_json:
        print(json.dumps(results, allow_nan=False), flush=True)
    else:
        print_report(report_of(results, on_page=False))
    if out:
        from lurewatch.reports.html import write_report

        write_report(report_of(results, on_page=True), out)
        say(f"Wrote {out}.")
