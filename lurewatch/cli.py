"""The `lurewatch` command."""

import sys
from typing import Annotated

import typer

from graphstore.errors import LurewatchError
from lurewatch.commands import (
    convert,
    diff,
    evaluate,
    export,
    model,
    modelling,
    publish,
    replay,
    simulate,
    state,
    study,
    user,
    watch,
)
from lurewatch.options import SETTINGS
from lurewatch.program import program
from lurewatch.settings import misnamed_variables
from lurewatch.signals import stopped_by_signals
from lurewatch.terminal import say
from monitoring.errors import MonitoringError

_PIPE_CLOSED = 141  # As a shell reports SIGPIPE.

app = program(
    "Find social bots in a stream, and the people they are about to trap. Start with `lurewatch demo`.",
    replay.demo,
    replay.replay,
    watch.watch,
    publish.publish,
    state.serve,
    export.export,
    state.erase,
    state.backup,
    convert.convert,
    simulate.simulate,
    diff.diff,
    modelling.train,
    modelling.score,
    evaluate.evaluate,
    study.study,
)
_MODEL = "Try a new model beside the live one, promote it, or go back, without a restart."
_USER = "The named users of the console. Once there is one, everyone must sign in."
app.add_typer(program(_MODEL, model.shadow, model.status, model.promote, model.rollback), name="model")
app.add_typer(program(_USER, user.add, user.remove, user.list_), name="user")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("lurewatch", version("lurewatch"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    from lurewatch.logs import show_logs

    show_logs()


def main(arguments: list[str] | None = None) -> None:
    for warning in misnamed_variables(SETTINGS):
        say(warning, "yellow")
    try:
        try:
            with stopped_by_signals():
                app(arguments, prog_name="lurewatch")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        sys.exit(_PIPE_CLOSED)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer and Rich give 1, which means a difference.
            sys.exit(_PIPE_CLOSED)
        raise
    except (LurewatchError, MonitoringError) as error:
        say(f"Error: {error}", "red")
        sys.exit(2)
    except OSError as error:
        say(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}", "red")
        sys.exit(2)
    except RuntimeError as error:
        if "no locator available" not in str(error):  # Numba has no class for this error.
            raise
        say("Error: no cache folder is writable. Set NUMBA_CACHE_DIR to one, for compiled code.", "red")
        sys.exit(2)
