"""The tables, as the steps that build them.

A database's `user_version` is the number of steps that it has had. To change the schema, add a step:
one that has been released never changes.
"""

_CASES = (
    # A case is the work to do, and changes. Its id is that of the alert that opened it.
    """CREATE TABLE cases (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        subject TEXT NOT NULL,
        day INTEGER NOT NULL,
        score REAL NOT NULL,
        status TEXT NOT NULL DEFAULT 'open',
        hidden INTEGER NOT NULL DEFAULT 0,
        UNIQUE (subject, kind)
    ) WITHOUT ROWID""",
    "CREATE INDEX cases_queued ON cases (kind, day, score DESC, id) WHERE status = 'open' AND hidden = 0",
    # An alert is what was found, and never changes. `place` ascends, so that one comparison finds a page.
    """CREATE TABLE alerts (
        id TEXT NOT NULL UNIQUE,
        case_id TEXT NOT NULL REFERENCES cases ON DELETE CASCADE,
        kind TEXT NOT NULL,
        place REAL NOT NULL,
        body BLOB NOT NULL
    )""",
    "CREATE INDEX alerts_ranked ON alerts (kind, place, id)",
    "CREATE INDEX alerts_of_case ON alerts (case_id)",
    # Every scrape asks for these, so triggers keep them and nothing has to count rows.
    """CREATE TABLE tallies (
        kind TEXT PRIMARY KEY,
        raised INTEGER NOT NULL DEFAULT 0,
        kept INTEGER NOT NULL DEFAULT 0,
        open INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID""",
    "INSERT INTO tallies (kind) VALUES ('bot'), ('campaign'), ('susceptible')",
    """CREATE TRIGGER alert_added AFTER INSERT ON alerts BEGIN
        UPDATE tallies SET raised = raised + 1, kept = kept + 1 WHERE kind = new.kind;
    END""",
    """CREATE TRIGGER alert_removed AFTER DELETE ON alerts BEGIN
        UPDATE tallies SET kept = kept - 1 WHERE kind = old.kind;
    END""",
    """CREATE TRIGGER case_added AFTER INSERT ON cases BEGIN
        UPDATE tallies SET open = open + (new.status = 'open' AND NOT new.hidden) WHERE kind = new.kind;
    END""",
    """CREATE TRIGGER case_changed AFTER UPDATE OF status, hidden ON cases BEGIN
        UPDATE tallies
        SET open = open + (new.status = 'open' AND NOT new.hidden) - (old.status = 'open' AND NOT old.hidden)
        WHERE kind = new.kind;
    END""",
    """CREATE TRIGGER case_removed AFTER DELETE ON cases BEGIN
        UPDATE tallies SET open = open - (old.status = 'open' AND NOT old.hidden) WHERE kind = old.kind;
    END""",
)

_JOURNAL = (
    "CREATE TABLE journal (position INTEGER PRIMARY KEY, tick INTEGER, line BLOB NOT NULL)",
    "CREATE INDEX journal_by_tick ON journal (tick)",
    """CREATE TABLE journal_accounts (
        position INTEGER NOT NULL REFERENCES journal ON DELETE CASCADE,
        account TEXT NOT NULL,
        PRIMARY KEY (position, account)
    ) WITHOUT ROWID""",
    "CREATE INDEX journal_by_account ON journal_accounts (account)",
)

_REJECTIONS = (
    """CREATE TABLE rejections (
        position INTEGER PRIMARY KEY,
        source TEXT NOT NULL,
        line INTEGER NOT NULL,
        reason TEXT NOT NULL,
        UNIQUE (source, line)
    )""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = ((*_CASES, *_JOURNAL, *_REJECTIONS),)
