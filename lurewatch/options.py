"""Options that several commands share. Each is a flag, then a LUREWATCH_* variable, then a TOML setting."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from lurewatch.settings import Settings, misnamed, read_toml
from monitoring.budget import DAILY_BUDGET
from streams.policy import Policy

SETTINGS = (
    *("state", "model", "device", "host", "port", "checkpoint_every"),
    *("max_accounts", "retention_days"),
    *Settings.__struct_fields__,
    *Policy.__struct_fields__,
)


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


def _read_settings(context: typer.Context, path: Path | None) -> Path | None:
    if path is None:
        return None
    try:
        settings = read_toml(path)
    except OSError as error:
        raise typer.BadParameter(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise typer.BadParameter(f"cannot read {path} as UTF-8 TOML: {error}") from error
    if mistake := misnamed(settings, SETTINGS):
        raise typer.BadParameter(f"{path} {mistake}")
    context.default_map = {}
    for name, value in settings.items():
        if name in Policy.__struct_fields__:  # `load_policy` reads these.
            continue
        if type(value) not in (str, int, float):
            raise typer.BadParameter(f"in {path}, {name!r} must be text or a number")
        if value == "":
            raise typer.BadParameter(f"in {path}, {name!r} is empty. Give it a value, or leave it out.")
        # As text, a wrong value gets the same message as on the command line. No shell has expanded its `~`.
        context.default_map[name] = os.path.expanduser(str(value))  # noqa: PTH111 (it need not be a path)
    return path


def check_writable(path: Path) -> None:
    """Fail now, and not once the work is done."""
    if path.is_fifo():  # Opening and closing it would end its reader's input.
        return
    existed = path.exists()
    path.open("a").close()
    if not existed:
        path.unlink()


def check_page(path: Path | None) -> None:
    """The suffix keeps a mistyped --out from overwriting the command's input."""
    if path:
        if path.suffix.lower() not in (".html", ".htm"):
            raise typer.BadParameter("the page's name must end in .html", param_hint="--out")
        check_writable(path)


def was_typed(context: typer.Context, name: str) -> bool:
    """Did this parameter come from the command line, and not from a setting or a default?"""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def setting(name: str, help: str, **limits: Any) -> Any:
    return typer.Option(
        f"--{name.replace('_', '-')}", envvar=f"LUREWATCH_{name.upper()}", help=help, **limits
    )


Config = Annotated[
    Path | None,
    setting("config", "A TOML file of settings.", metavar="FILE", is_eager=True, callback=_read_settings),
]
Recordings = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Recordings: files, folders, or - for standard input.")
]
From = Annotated[
    str | None,
    typer.Option("--from", help="Leave out events before this time, in UTC unless it says.", metavar="TIME"),
]
Until = Annotated[str | None, typer.Option(help="Leave out events from this time on.", metavar="TIME")]
State = Annotated[Path, setting("state", "The folder of a run.", metavar="DIR", file_okay=False)]
NewState = Annotated[
    Path | None, setting("state", "Keep the run here, and resume from here.", metavar="DIR", file_okay=False)
]
ModelFolder = Annotated[
    Path | None, setting("model", "A model from `lurewatch train`, in place of the starter.", metavar="DIR")
]
DeviceOption = Annotated[Device, setting("device", "Where the model runs.", case_sensitive=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print the summary as one JSON object.")]
Page = Annotated[
    Path | None, typer.Option("--out", help="Also write it as a page.", metavar="FILE.html", dir_okay=False)
]
Host = Annotated[str, setting("host", "The address to serve on.", metavar="HOST")]
Port = Annotated[
    int, setting("port", "The port to serve on; 0 picks a free one.", min=0, max=65535, metavar="PORT")
]
DailyBudget = Annotated[
    int | None,
    setting(
        "daily_budget",
        f"Cases of each kind that a day adds to the queue; at first {DAILY_BUDGET}.",
        min=1,
        metavar="N",
    ),
]

HOST, PORT = "127.0.0.1", 8460
