"""What moderators decide. One transaction writes the verdict, its audit entry, the cases and the journal."""

from collections.abc import Callable, Collection, Iterable, Mapping
from sqlite3 import Connection

import msgspec
from msgspec.structs import replace

from monitoring.casework import audit, campaigns, conflicts, sampling, status, tombstones
from monitoring.database import Database
from monitoring.errors import ConflictError, NotFoundError, RefusedError
from monitoring.journal import Journal
from monitoring.records import BOT, HUMAN, LABELS
from monitoring.results import AuditEntry

_OPPOSITE = {BOT: HUMAN, HUMAN: BOT}
_STEP_SECONDS = 0.001
_RECORD = """
    INSERT INTO verdicts (account, entry, label, at, revision, renewals)
    VALUES (:account, :entry, :label, :at, :revision,
        coalesce((SELECT renewals FROM cases WHERE subject = :account AND kind = 'bot'), 0))"""


class Verdicts:
    """`version` is that of the case as the moderator saw it. With none, the latest verdict simply wins."""

    def __init__(self, database: Database, now: Callable[[], float]) -> None:
        self._database, self._now = database, now
        self._journal = Journal(database)

    def on_account(
        self, account: str, label: str, *, moderator: str, note: str = "", version: int | None = None
    ) -> AuditEntry:
        if label not in LABELS:
            raise RefusedError(f"a label is 'bot', 'human' or 'none', not {label!r}")
        with self._database.transaction() as connection:
            _require_unerased(connection, account)
            conflicts.require_unchanged(connection, conflicts.ON_ACCOUNT, account, version)
            entry = audit.append(
                connection,
                "verdict",
                at=self._now(),
                moderator=moderator,
                label=label,
                account=account,
                note=note,
            )
            sampling.note_verdict(connection, account)
            self._record(connection, entry, {account: label}, status.revise(connection))
            return entry

    def on_campaign(
        self,
        campaign: str,
        label: str,
        *,
        moderator: str,
        note: str = "",
        version: int | None = None,
        exceptions: Collection[str] | None = None,
        opposite: bool = False,
    ) -> AuditEntry:
        """Judge every member that had joined by `version`. Any that came later keep the case open.

        Exceptions get the opposite label, or are left as they are. None stands for the earlier ones, and
        for the members that a moderator has judged otherwise, alone or in another campaign.
        """
        if label not in _OPPOSITE:
            raise RefusedError(f"a campaign's label is 'bot' or 'human', not {label!r}")
        with self._database.transaction() as connection:
            named, campaign = campaign, campaigns.resolve(connection, campaign)
            if campaign != named and version is not None:
                # The survivor's own members joined before that version, and the moderator never saw them.
                raise ConflictError(f"it has since merged into the campaign {campaign}; look at that one")
            query = "SELECT account, joined FROM members WHERE campaign = ? AND present"
            joined = dict(connection.execute(query, (campaign,)))
            if not joined:
                raise NotFoundError(f"there is no campaign {campaign!r}")
            conflicts.require_unchanged(connection, conflicts.ON_CAMPAIGN, campaign, version)
            revision = status.revise(connection)
            seen = revision if version is None else min(version, revision)
            excepted = _exceptions(connection, campaign, joined.keys(), exceptions)
            labels = {member: label for member in joined if joined[member] <= seen and member not in excepted}
            contrary = dict.fromkeys(excepted if opposite else (), _OPPOSITE[label])
            conflicts.require_unopposed(connection, labels | contrary, seen)
            if exceptions is None:
                excepted |= _judged_elsewhere(connection, campaign, labels, _OPPOSITE[label])
            if labels.keys() <= excepted:
                raise RefusedError("the verdict would apply to no member; look at the campaign again")
            labels = {member: label for member in labels if member not in excepted}
            entry = audit.append(
                connection,
                "verdict",
                at=self._now(),
                moderator=moderator,
                label=label,
                accounts=len(labels),
                campaign=campaign,
                note=note,
            )
            connection.execute(
                "INSERT INTO campaign_verdicts (entry, campaign, label, seen, revision)"
                " VALUES (?, ?, ?, ?, ?)",
                (entry.id, campaign, label, seen, revision),
            )
            connection.executemany("INSERT INTO exceptions VALUES (?, ?)", [(entry.id, a) for a in excepted])
            connection.execute("DELETE FROM claims WHERE case_id = ?", (campaign,))
            sampling.note_verdict(connection, None)
            self._record(connection, entry, labels | contrary, revision)
            return replace(entry, opposed=len(contrary))

    def acknowledge(self, account: str, *, moderator: str, note: str = "") -> AuditEntry:
        """Note that someone has seen to a person at risk. It gives them no label."""
        with self._database.transaction() as connection:
            _require_unerased(connection, account)
            query = "SELECT entry FROM acknowledgements WHERE account = ?"
            if earlier := connection.execute(query, (account,)).fetchone():
                raise conflicts.with_entry(connection, earlier[0])
            entry = audit.append(
                connection, "acknowledge", at=self._now(), moderator=moderator, account=account, note=note
            )
            connection.execute("INSERT INTO acknowledgements VALUES (?, ?)", (account, entry.id))
            status.revise(connection)
            status.refresh(connection, [account])
            return entry

    def undo(self, entry: int, *, moderator: str, note: str = "") -> AuditEntry:
        """Take back a verdict or an acknowledgement. What stood before stands again; later ones stay."""
        with self._database.transaction() as connection:
            undone = _undoable(connection, entry)
            rows = connection.execute("SELECT account FROM verdicts WHERE entry = ?", (entry,)).fetchall()
            before = {account: status.standing(connection, account) for (account,) in rows}
            revision = status.revise(connection)
            for table in ("verdicts", "campaign_verdicts"):
                connection.execute(
                    f"UPDATE {table} SET undone = 1, revision = ? WHERE entry = ?", (revision, entry)
                )
            connection.execute(
                "DELETE FROM acknowledgements WHERE account = ? AND entry = ?", (undone.account, entry)
            )
            after = {account: status.standing(connection, account).label for account in before}
            changed = {account: label for account, label in after.items() if label != before[account].label}
            self._announce(changed, self._label_time(connection, before.values()))
            _refresh(connection, [undone.account] if undone.account else before, undone.campaign)
            return audit.append(
                connection,
                "undo",
                at=self._now(),
                moderator=moderator,
                label=undone.label,
                accounts=undone.accounts + undone.opposed,
                account=undone.account,
                campaign=undone.campaign,
                note=note,
                undoes=entry,
            )

    def _record(
        self, connection: Connection, entry: AuditEntry, labels: Mapping[str, str], revision: int
    ) -> None:
        at = self._label_time(connection, [status.standing(connection, account) for account in labels])
        shared = {"entry": entry.id, "at": at, "revision": revision}
        connection.executemany(
            _RECORD, [shared | {"account": a, "label": label} for a, label in labels.items()]
        )
        connection.executemany(
            "DELETE FROM claims WHERE case_id IN (SELECT id FROM cases WHERE subject = ? AND kind = 'bot')",
            zip(labels),
        )
        self._announce(labels, at)
        _refresh(connection, labels, entry.campaign)

    def _label_time(self, connection: Connection, replaced: Iterable[status.Standing]) -> float:
        """The detector keeps the latest label, so times must rise even if the wall clock is set back."""
        (latest,) = connection.execute("SELECT labelled_at FROM counters").fetchone()
        at: float = max(self._now(), max([latest, *(verdict.at for verdict in replaced)]) + _STEP_SECONDS)
        connection.execute("UPDATE counters SET labelled_at = ?", (at,))
        return at

    def _announce(self, labels: Mapping[str, str], at: float) -> None:
        events = [{"type": "label", "at": at, "account": a, "label": label} for a, label in labels.items()]
        self._journal.append([msgspec.json.encode(event) for event in events], [[a] for a in labels])


def _refresh(connection: Connection, accounts: Collection[str], campaign: str | None) -> None:
    # The version moves even where the status does not, or the next verdict on the case would seem stale.
    connection.executemany(
        f"UPDATE cases SET touched = 1, version = {status.NEXT_VERSION} WHERE subject = ? AND kind = 'bot'",
        zip(accounts),
    )
    affected = set(status.campaigns_of(connection, accounts))
    if campaign is not None:
        affected.add(campaigns.resolve(connection, campaign))
    status.refresh(connection, accounts, sorted(affected))


def _exceptions(
    connection: Connection, campaign: str, members: Collection[str], asked: Collection[str] | None
) -> set[str]:
    if asked is None:
        return status.exceptions(connection, campaign).intersection(members)
    # A mistyped exception would get the very verdict that it was meant to be spared.
    if strangers := set(asked).difference(members):
        raise RefusedError(f"{min(strangers)!r} is given as an exception, but is not in the campaign")
    return set(asked)


def _judged_elsewhere(connection: Connection, campaign: str, members: Iterable[str], label: str) -> set[str]:
    """Those who have this label from a moderator, and not from a verdict on this campaign."""
    rows = connection.execute("SELECT entry FROM campaign_verdicts WHERE campaign = ?", (campaign,))
    own = {entry for (entry,) in rows}
    verdicts = {member: status.standing(connection, member) for member in members}
    return {m for m, each in verdicts.items() if each.label == label and each.entry and each.entry not in own}


def _undoable(connection: Connection, entry: int) -> AuditEntry:
    found = audit.find(connection, entry)
    if found is None:
        raise NotFoundError(f"there is no verdict {entry}")
    if found.undone_by is not None:
        raise conflicts.with_entry(connection, entry)
    if found.action == "model":
        raise RefusedError(f"entry {entry} changed the model; `lurewatch model rollback` goes back")
    if found.action not in ("verdict", "acknowledge"):
        raise RefusedError(f"entry {entry} is an {found.action}, which cannot be undone")
    if found.account is None and found.campaign is None:
        raise RefusedError(f"the account of entry {entry} has been erased")
    return found


def _require_unerased(connection: Connection, account: str) -> None:
    if tombstones.buried(connection, [account]):
        raise NotFoundError(f"there is no account {account!r}")
