"""What the commands that read or write recordings share."""

from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, NamedTuple

import typer

from lurewatch.terminal import progress_bar, say

if TYPE_CHECKING:
    from streams.reading.recordings import Recordings
    from streams.reading.spans import Span
    from streams.simulator import Simulation


def _hint(help: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=help, show_default=False, rich_help_panel="Reading files", **more)


class Reading(NamedTuple):
    columns: Annotated[
        str | None, _hint("What a table's columns hold, where its header does not say.", metavar="NAMES")
    ] = None
    day_first: Annotated[
        bool | None, _hint("How to read a date such as 03/04/2026.", "--day-first/--month-first")
    ] = None
    followers_of: Annotated[
        str | None, _hint("A list of accounts holds the followers of this one.", metavar="ID")
    ] = None
    followed_by: Annotated[
        str | None, _hint("A list of accounts holds those that this one follows.", metavar="ID")
    ] = None


NO_HINTS = Reading()


def open_recordings(
    files: list[str], reading: Reading = NO_HINTS, span: "Span | None" = None
) -> "Recordings":
    from streams.layouts import Hints
    from streams.reading.recordings import Recordings
    from streams.reading.spans import ALWAYS

    if reading.followers_of is not None and reading.followed_by is not None:
        raise typer.BadParameter("a list has one owner: give --followers-of or --followed-by, not both")
    hints = Hints(**reading._asdict())
    return Recordings(
        files, lambda path, why: say(f"Skipping {path}: {why}", "yellow"), hints, span or ALWAYS
    )


def write_simulation(simulation: "Simulation", events: int, out: BinaryIO) -> None:
    with progress_bar() as progress:
        task = progress.add_task("Simulating", total=events)
        for block in simulation.lines():
            out.write(block)
            progress.advance(task, block.count(b"\n"))
