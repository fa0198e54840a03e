"""Who may use the server: named users, and the rule that only loopback can do without them."""

import hashlib
import hmac
import ipaddress
import re
import secrets
from dataclasses import dataclass

from monitoring.database import Database
from monitoring.errors import MonitoringError

VIEWER = "viewer"
MODERATOR = "moderator"
ROLES = (VIEWER, MODERATOR)

MAX_NAME_LENGTH = 64
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")


@dataclass(frozen=True)
class User:
    name: str
    role: str
    signed_in: bool = True
    """False on a server with no users, where a name is only what its bearer says it is."""

    @property
    def can_moderate(self) -> bool:
        return self.role == MODERATOR

    def signature(self, given: str | None) -> str:
        r"""The name to record. Someone who has signed in cannot choose another.

        >>> [User("ann", MODERATOR, signed_in).signature(" bo\n") for signed_in in (False, True)]
        ['bo', 'ann']
        """
        name = "".join(filter(str.isprintable, given or "")).strip()[:MAX_NAME_LENGTH]
        return name if name and not self.signed_in else self.name


class Users:
    """A change applies to the next request, in every process that serves this database."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, role: str) -> str:
        """Returns the user's secret, which cannot be had again."""
        if not _NAME.fullmatch(name):
            raise MonitoringError(f"a name is up to 64 letters, digits and . _ @ -; {name!r} is not one")
        if role not in ROLES:
            raise MonitoringError(f"a role is 'viewer' or 'moderator', not {role!r}")
        secret = f"lw_{secrets.token_urlsafe(32)}"
        with self._database.transaction() as connection:
            row = (name, role, _digest(secret))
            if not connection.execute("INSERT OR IGNORE INTO users VALUES (?, ?, ?)", row).rowcount:
                raise MonitoringError(f"there is already a user {name!r}; remove them first for a new secret")
        return secret

    def remove(self, name: str) -> None:
        with self._database.transaction() as connection:
            if (
                not _NAME.fullmatch(name)
                or not connection.execute("DELETE FROM users WHERE name = ?", (name,)).rowcount
            ):
                raise MonitoringError(f"there is no user {name!r}")

    def list(self) -> list[User]:
        return [User(*row) for row in self._database.read("SELECT name, role FROM users ORDER BY name")]

    def holder(self, secret: str) -> User | None:
        """Whose secret this is. The time taken does not depend on the answer."""
        digest = _digest(secret)
        rows = self._database.read("SELECT name, role, digest FROM users")
        matches = [User(name, role) for name, role, stored in rows if hmac.compare_digest(stored, digest)]
        return matches[0] if matches else None


class Access:
    """The terms on which a server at `host` answers. Make it before binding, so a refusal comes first."""

    def __init__(self, host: str, users: Users) -> None:
        self.loopback, self.users = is_loopback(host), users
        if not self.loopback and not users.list():
            raise MonitoringError(
                f"serving on {host!r} would open the cases to the network, so it needs named users;"
                " add one with `lurewatch user add NAME --role moderator --state DIR`"
            )

    def is_open(self) -> bool:
        """Whether requests need no user. Off loopback, removing the last user shuts everyone out."""
        return self.loopback and not self.users.list()


def is_loopback(host: str) -> bool:
    """By its form alone: whoever owns a name decides what it resolves to.

    >>> [is_loopback(host) for host in ("localhost", "127.0.0.2", "::1", "0.0.0.0", "localhost.example")]
    [True, True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _digest(secret: str) -> bytes:
    # A secret is 256 random bits and cannot be guessed, so a slow hash would only slow every request.
    return hashlib.sha256(secret.encode()).digest()
