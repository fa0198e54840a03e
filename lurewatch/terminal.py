"""The terminal. Results go to standard output, and progress and logs to standard error."""

import re
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table

# Control characters could move the cursor or retitle the window, and the others can reverse a line.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: str) -> str:
    r"""Users' text as it can safely be shown in a terminal.

    >>> printable("a\x1b[2Jb")
    'a�[2Jb'
    """
    return re.sub(_UNSAFE, "�", text)


def say(message: str, style: str | None = None) -> None:
    _console().print(printable(message), style=style)


def progress_bar() -> "Progress":
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=_console(),
        transient=True,
        disable=not _console().is_terminal,
        refresh_per_second=4,
    )


def output() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def plain_table(*columns: str, figures: Collection[str] = ()) -> "Table":
    """Indented, and without rules. The columns named in `figures` align right."""
    from rich.table import Table

    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    for name in columns:
        is_figure = name in figures
        table.add_column(name, justify="right" if is_figure else "left", no_wrap=is_figure, overflow="fold")
    return table
