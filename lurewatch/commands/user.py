"""`user`, which manages the console's named users, also beside a running server."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lurewatch import options

if TYPE_CHECKING:
    from monitoring.access import Users


class Role(StrEnum):
    VIEWER = "viewer"
    MODERATOR = "moderator"


Name = Annotated[str, typer.Argument(help="What they sign in as.")]


def add(
    name: Name,
    state: options.State,
    role: Annotated[Role, typer.Option(help="A viewer only reads.", case_sensitive=False)] = Role.VIEWER,
    config: options.Config = None,
) -> None:
    """Add a user, and print their secret. It is stored hashed, and cannot be shown again."""
    with _users_of(state, may_be_new=True) as users:
        print(users.add(name, role.value))


def remove(name: Name, state: options.State, config: options.Config = None) -> None:
    """Remove a user."""
    with _users_of(state) as users:
        users.remove(name)


def list_(state: options.State, config: options.Config = None) -> None:
    """List the users and their roles."""
    with _users_of(state) as users:
        for known in users.list():
            print(known.name, known.role, sep="\t")


@contextmanager
def _users_of(state: Path, *, may_be_new: bool = False) -> Iterator["Users"]:
    from monitoring.access import Users
    from monitoring.database import Database
    from streams.keeping.state import StateFolder

    folder = StateFolder.made(state) if may_be_new else StateFolder.existing(state)
    with Database(folder.database) as database:
        yield Users(database)
