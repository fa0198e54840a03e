"""`simulate`, which invents a recording or plants an attack in a real one."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lurewatch import options
from lurewatch.commands.recordings import NO_HINTS, Reading, open_recordings, write_simulation
from lurewatch.terminal import say

if TYPE_CHECKING:
    from streams.events import Event
    from streams.reading.recordings import Recordings
    from streams.simulator.attack import Attack

_OF_A_WORLD = ("accounts", "events", "days", "bot_share", "shift_at")
_OF_AN_ATTACK = ("attack", "size", "actions", "start", "minutes")


def _planting(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Planting an attack in a real recording", **more)


def simulate(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="The recording to write; .gz, .bz2, .xz or .zst compresses it.")],
    accounts: Annotated[int, typer.Option(help="How many accounts to simulate.")] = 2000,
    events: Annotated[int, typer.Option(help="How many events.")] = 60_000,
    seed: Annotated[int, typer.Option(help="Another seed gives another network, or crew.")] = 0,
    truth: Annotated[Path | None, typer.Option(help="Write who is what here, as JSON Lines.")] = None,
    days: Annotated[float, typer.Option(help="About how long the recording lasts.")] = 14.0,
    bot_share: Annotated[float, typer.Option(help="The share of accounts that are bots.")] = 0.05,
    camouflage: Annotated[
        float | None, typer.Option(help="0 to 1 for every bot, in place of a mix.", show_default=False)
    ] = None,
    shift_at: Annotated[
        float | None,
        typer.Option(help="0 to 1: after this share of the days, different people fall for bots."),
    ] = None,
    into: Annotated[list[str] | None, _planting("A recording or folder. Repeatable.", metavar="FILE")] = None,
    attack: Annotated[
        str | None,
        _planting("spammer, fake_follower, repost_ring, follow_farmer or sleeper.", metavar="KIND"),
    ] = None,
    size: Annotated[int, _planting("Accounts in the crew.")] = 20,
    actions: Annotated[int, _planting("About how often each acts.")] = 40,
    start: Annotated[float, _planting("0 to 0.99: begin after this share of the events.")] = 0.2,
    minutes: Annotated[
        float | None, _planting("How long it lasts; by default until near the end, and two days at most.")
    ] = None,
    reading: Reading = NO_HINTS,
) -> None:
    """Write a simulated recording, or plant a simulated attack in a real one, and the truth about it."""
    from xopen import xopen

    from streams.simulator import Scenario, Simulation
    from streams.simulator.attack import ATTACKS, Attack

    for name in _OF_A_WORLD if into else _OF_AN_ATTACK + Reading._fields:
        if options.was_typed(context, name):
            raise typer.BadParameter(
                f"--{name.replace('_', '-')} {'does not go with' if into else 'needs'} --into"
            )
    if truth and truth.resolve() == out.resolve():
        raise typer.BadParameter("--truth and --out name the same file")
    for path in filter(None, (out, truth)):
        if any(_is_within(path, Path(given)) for given in into or ()):
            raise typer.BadParameter(f"{path} would overwrite the recording, or become part of it")
        options.check_writable(path)
    if into:
        if attack is None:
            raise typer.BadParameter(f"--into needs an --attack: one of {', '.join(ATTACKS)}")
        wanted = Attack(attack, seed, size, actions, start, minutes, camouflage or 0.0)
        _plant(wanted, open_recordings(into, reading), out, truth)
        return
    simulation = Simulation(Scenario(accounts, events, seed, days, bot_share, camouflage, shift_at))
    with xopen(out, "wb") as recording, xopen(truth, "wb") if truth else nullcontext() as answers:
        write_simulation(simulation, events, recording)
        if answers:
            answers.writelines(_json_lines(simulation.truth()))
    say(f"Wrote {events:,} simulated events to {out}.")


def _is_within(path: Path, given: Path) -> bool:
    same = path.exists() and given.exists() and path.samefile(given)
    return same or path.resolve().is_relative_to(given.resolve())


def _json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    import msgspec

    return (msgspec.json.encode(row) + b"\n" for row in rows)


def _events(recordings: "Recordings") -> Iterator[list["Event"]]:
    from streams.parsing import parse

    rejected = 0
    for parsed in map(parse, recordings.chunks({})):
        rejected += len(parsed.rejected)
        yield parsed.events
    if rejected:
        say(f"Malformed lines left out: {rejected:,}. `lurewatch convert` names them.", "yellow")


def _plant(attack: "Attack", recordings: "Recordings", out: Path, truth: Path | None) -> None:
    import tempfile

    from xopen import xopen

    from monitoring.tables import iso
    from streams.simulator.planting import Planting

    with tempfile.TemporaryFile() as spool:
        planting = Planting(attack, _events(recordings), spool)
        with xopen(out, "wb") as recording:
            recording.writelines(planting.lines())
    crew = list(planting.truth())
    if truth:
        with xopen(truth, "wb") as answers:
            answers.writelines(_json_lines(crew))
    say(
        f"Wrote {planting.real_events:,} recorded events and {planting.planted_events:,} simulated ones"
        f" to {out}: {len(crew):,} {attack.kind} accounts,"
        f" from {iso(int(planting.begin))} to {iso(int(planting.end))}."
    )
