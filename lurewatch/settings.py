"""Settings of live runs. Most are secrets or set once, so they come from variables and TOML, not flags."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from graphstore.errors import LurewatchError

_OTHER_VARIABLES = ("config", "data", "kafka_libs", "source")  # The last three are for tests and compose.
_ALIKE = 0.6  # As in difflib.


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    kafka_security: Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"] = "plaintext"
    kafka_sasl_mechanism: Literal["plain", "scram-sha-256", "scram-sha-512"] = "plain"
    kafka_username: str | None = None
    kafka_password: str | None = None
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None
    kafka_retention_days: Annotated[float, msgspec.Meta(gt=0, le=36_500)] = 3.0
    bluesky_profiles_url: str | None = None
    mastodon_token: str | None = None
    mastodon_webhook_secret: str | None = None
    mastodon_webhook_listen: str = "127.0.0.1:8461"
    alertmanager_url: str | None = None
    webhook_url: str | None = None
    webhook_secret: str | None = None
    console_url: str | None = None

    def __repr__(self) -> str:
        return "Settings(...)"  # So that no log or traceback shows a secret.


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    settings = tomllib.loads(path.read_text("utf-8-sig"))
    spellings: dict[str, str] = {}
    for name in settings:
        if (first := spellings.setdefault(_plain(name), name)) != name:
            raise LurewatchError(f"{path} sets both {first!r} and {name!r}. Keep one.")
    return {plain: settings[name] for plain, name in spellings.items()}


def misnamed(written: Mapping[str, Any], known: Collection[str]) -> str | None:
    """What is wrong with the first name that is no setting.

    >>> misnamed({"bot": {"treshold": 0.8}}, ["port", "bot_threshold"])
    "has no section [bot]. Take that line out, and write 'treshold' as 'bot_threshold'."
    """
    for name, value in written.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = value[0]
        if isinstance(value, dict):
            meant = {key: _nearest(known, _plain(key), f"{name}_{_plain(key)}") for key in value}
            advice = ", ".join(
                f"{key!r} as {right!r}" for key, right in meant.items() if right and key != right
            )
            return f"has no section [{name}]. Take that line out{advice and ', and write '}{advice}."
        if name not in known:
            return f"has no setting {name!r}. {_advice(known, name)}"
    return None


def misnamed_variables(known: Collection[str]) -> list[str]:
    names = [f"LUREWATCH_{name.upper()}" for name in (*known, *_OTHER_VARIABLES)]
    # Kubernetes sets these for a service that is called lurewatch.
    ignored = ("LUREWATCH_SERVICE_", "LUREWATCH_PORT_")
    return [
        f"{name} is no setting, and is ignored. {_advice(names, name.upper())}"
        for name in sorted(os.environ)
        if name.upper().startswith("LUREWATCH_") and name not in names and not name.startswith(ignored)
    ]


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _advice(known: Collection[str], name: str) -> str:
    near = _nearest(known, name)
    return f"Did you mean {near!r}?" if near else "See docs/reference/settings.md."


def _nearest(known: Collection[str], *spellings: str) -> str | None:
    """The fullest spelling that is right wins, or else the closest match to any, if one is close."""
    import difflib

    likenesses = [
        (difflib.SequenceMatcher(None, spelling, name).ratio(), name)
        for spelling in reversed(spellings)
        for name in known
    ]
    likeness, name = max(likenesses, key=lambda pair: pair[0])
    return name if likeness >= _ALIKE else None


def load_settings(config: Path | None) -> Settings:
    """An empty variable counts as unset, as compose files leave them."""
    written = read_toml(config) if config else {}
    values = {}
    for name in Settings.__struct_fields__:
        if value := os.environ.get(f"LUREWATCH_{name.upper()}") or str(written.get(name, "")):
            values[name] = value.lower() if name in ("kafka_security", "kafka_sasl_mechanism") else value
            if name.endswith("_file"):
                values[name] = os.path.expanduser(value)  # noqa: PTH111 (never raises)
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise LurewatchError(f"A setting is wrong: {error}. See docs/reference/settings.md.") from error
