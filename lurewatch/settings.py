"""Settings of live runs. Most are secrets or set once, so they come from variables and TOML, not flags."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from graphstore.errors import LurewatchError


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    kafka_security: Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"] = "plaintext"
    kafka_sasl_mechanism: Literal["plain", "scram-sha-256", "scram-sha-512"] = "plain"
    kafka_username: str | None = None
    kafka_password: str | None = None
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None
    kafka_retention_days: Annotated[float, msgspec.Meta(gt=0)] = 3.0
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
    settings = tomllib.loads(path.read_text("utf-8-sig"))
    return {name.lower().replace("-", "_"): value for name, value in settings.items()}


def load_settings(config: Path | None) -> Settings:
    """An empty variable counts as unset, as compose files leave them."""
    written = read_toml(config) if config else {}
    values = {}
    for name in Settings.__struct_fields__:
        if value := os.environ.get(f"LUREWATCH_{name.upper()}") or str(written.get(name, "")):
            values[name] = value.lower() if name in ("kafka_security", "kafka_sasl_mechanism") else value
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise LurewatchError(f"A setting is wrong: {error}. docs/production.md lists them.") from error
