"""`serve`, `erase` and `backup`, which work on a stored state, also beside a running pipeline."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lurewatch import options
from lurewatch.policy import NOTHING_ASKED, Asked, load_policy
from lurewatch.settings import Settings, load_settings
from lurewatch.terminal import say

if TYPE_CHECKING:
    from graphstore.accounts import Accounts
    from lurewatch.attending import Attendant
    from lurewatch.serving import Address
    from streams.keeping.state import StateFolder

_ERASE_PATIENCE = 300.0  # Seconds.


def serve(
    state: options.State,
    daily_budget: options.DailyBudget = None,
    device: options.DeviceOption = options.Device.AUTO,
    host: options.Host = options.HOST,
    port: options.Port = options.PORT,
    config: options.Config = None,
) -> None:
    """Serve the console, the API and /metrics over a stored state."""
    from streams.keeping.state import StateFolder

    folder, settings = StateFolder.existing(state), load_settings(config)
    asked = load_policy(config, daily_budget)
    from lurewatch.serving import Address, stay_up

    with serving_state(folder, device, Address(host, port), asked, settings) as served:
        stay_up(*served)


@contextmanager
def serving_state(
    folder: "StateFolder",
    device: str,
    address: "Address",
    asked: Asked = NOTHING_ASKED,
    settings: Settings | None = None,
) -> Iterator[tuple[str, "Attendant"]]:
    """Yields the URL, and the thread that applies the journal."""
    from lurewatch.attending import Attendant
    from lurewatch.run import open_standby
    from lurewatch.services import Services

    with open_standby(folder, device, asked) as standby:
        attendant = Attendant(standby.attend)
        services = Services(address, settings or Settings())
        with services.beside(lambda: standby.pipeline, lambda: standby.beside_a_pipeline, attendant) as url:
            yield str(url), attendant


def erase(
    account: Annotated[str, typer.Argument(help="Its id, as in the exports.")],
    state: options.State,
    config: options.Config = None,
) -> None:
    """Remove an account's data from the state and from its files. Its later events are ignored."""
    from lurewatch import run
    from lurewatch.attending import POLL_SECONDS
    from monitoring.erasure import request_erasure
    from monitoring.journal import Journal
    from streams.keeping.state import StateError, StateFolder

    if account.encode(errors="ignore").decode() != account:
        raise typer.BadParameter("an account id is some UTF-8 text", param_hint="ACCOUNT")
    with run.open_standby(StateFolder.existing(state), "cpu") as standby:
        database, deadline = standby.pipeline.storage.database, time.monotonic() + _ERASE_PATIENCE
        accounts = standby.pipeline.detector.store.accounts
        known = accounts.find([account])[0] >= 0
        if not known and (owners := _ids_with_handle(accounts, account)):
            raise StateError(f"Nothing was erased: {account} is a handle. Give its id: {' or '.join(owners)}")
        request_erasure(database, account, time.time())
        # The request leaves the journal once it is in the only checkpoint that is left.
        while any(b'"type":"erase"' in line.replace(b" ", b"") for line in Journal(database).after(-1)):
            if time.monotonic() > deadline:
                raise StateError("The erasure is recorded, but the running pipeline has not yet applied it.")
            standby.attend(leaving=True)
            time.sleep(POLL_SECONDS)
        database.scrub()
    if known:
        say("Erased.")
    else:
        say("The last checkpoint had no account with that id. Any later events of it are ignored.", "yellow")


def _ids_with_handle(accounts: "Accounts", handle: str) -> list[str]:
    wanted = handle.removeprefix("@").casefold()
    handles = ((row, accounts.text(row, "handle")) for row in accounts.present().tolist())
    return [accounts.name(row) for row, own in handles if own and own.casefold() == wanted]


def backup(
    state: options.State,
    out: Annotated[
        Path, typer.Option(help="A new folder, which can then be used as --state.", metavar="DIR")
    ],
    config: options.Config = None,
) -> None:
    """Make a consistent copy of a state, also while a pipeline runs on it."""
    from streams.keeping.backup import back_up
    from streams.keeping.state import StateFolder

    back_up(StateFolder.existing(state), out)
    say(f"Copied {state} to {out}.")
