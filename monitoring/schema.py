"""The tables, as the steps that build them.

A database's `user_version` is the number of steps that it has had. To change the schema, add a step:
one that has been released never changes.
"""

_CASES = (
    # A case is the work to do, and changes. `casework.status` derives `status` from the other tables.
    """CREATE TABLE cases (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        subject TEXT NOT NULL,
        handle TEXT,
        at REAL NOT NULL,
        day INTEGER NOT NULL,
        score REAL NOT NULL DEFAULT 0,
        size INTEGER NOT NULL DEFAULT 1,
        status TEXT NOT NULL DEFAULT 'open',
        hidden INTEGER NOT NULL DEFAULT 0,
        version INTEGER NOT NULL DEFAULT 0,
        touched INTEGER NOT NULL DEFAULT 0,
        alert TEXT,
        renewals INTEGER NOT NULL DEFAULT 0,
        reasons TEXT NOT NULL DEFAULT '',
        lift REAL NOT NULL DEFAULT 0,
        lift_reasons TEXT NOT NULL DEFAULT '',
        campaign TEXT,
        outcome TEXT,
        stratum TEXT,
        drawn INTEGER,
        shelf TEXT GENERATED ALWAYS AS (
            CASE WHEN hidden AND status IN ('open', 'folded', 'sampled') THEN 'hidden'
            WHEN status = 'open' AND lift > 0 THEN 'raised' ELSE status END
        ) STORED,
        UNIQUE (subject, kind)
    )""",
    "CREATE INDEX cases_queued ON cases (kind, day, score DESC, id) WHERE shelf = 'open'",
    "CREATE INDEX cases_of_campaigns ON cases (score DESC, id) WHERE kind = 'campaign'",
    "CREATE INDEX cases_lifted ON cases (lift DESC, id) WHERE lift > 0",
    "CREATE INDEX cases_shelved ON cases (shelf, kind, version DESC, id) WHERE shelf != 'open'",
    "CREATE INDEX cases_undrawn ON cases (id) WHERE kind = 'bot' AND alert NOT NULL AND stratum IS NULL",
    "CREATE INDEX cases_drawn ON cases (status, stratum, hidden) WHERE stratum NOT NULL",
    # An alert is what was found, and never changes. `place` ascends, so that one comparison finds a page.
    # The table is also the outbox: `position` is the order of sending, and is never used twice.
    """CREATE TABLE alerts (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
        kind TEXT NOT NULL,
        at REAL NOT NULL,
        day INTEGER NOT NULL,
        place REAL NOT NULL,
        body BLOB NOT NULL
    )""",
    "CREATE INDEX alerts_ranked ON alerts (kind, place, id)",
    "CREATE INDEX alerts_by_time ON alerts (at, kind, place)",
    "CREATE INDEX alerts_of_case ON alerts (case_id)",
    """CREATE TABLE claims (
        case_id TEXT PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
        moderator TEXT NOT NULL,
        expires_at REAL NOT NULL
    ) WITHOUT ROWID""",
    "CREATE TABLE tombstones (digest BLOB PRIMARY KEY) WITHOUT ROWID",
)

_SEARCHED = "subject, handle, reasons, lift_reasons"
_INDEX_NEW = f"""
    INSERT INTO search (rowid, {_SEARCHED})
    VALUES (new.number, new.subject, new.handle, new.reasons, new.lift_reasons);"""
_FORGET_OLD = f"""
    INSERT INTO search (search, rowid, {_SEARCHED})
    VALUES ('delete', old.number, old.subject, old.handle, old.reasons, old.lift_reasons);"""
_SEARCH = (
    f"CREATE VIRTUAL TABLE search USING fts5({_SEARCHED}, content=cases, content_rowid=number, columnsize=0)",
    f"CREATE TRIGGER search_added AFTER INSERT ON cases BEGIN {_INDEX_NEW} END",
    f"CREATE TRIGGER search_removed AFTER DELETE ON cases BEGIN {_FORGET_OLD} END",
    f"""CREATE TRIGGER search_changed AFTER UPDATE OF {_SEARCHED} ON cases
    WHEN (old.handle, old.reasons, old.lift_reasons) IS NOT (new.handle, new.reasons, new.lift_reasons)
    BEGIN {_FORGET_OLD} {_INDEX_NEW} END""",
)


def _count_case(row: str, sign: str) -> str:
    return f"""
        UPDATE tallies SET
            open = open {sign} ({row}.shelf IN ('open', 'raised')),
            alerted = alerted {sign} ({row}.alert NOT NULL)
        WHERE kind = {row}.kind;
        INSERT INTO shelves VALUES ({row}.shelf, {row}.kind, {row}.day, {sign}1)
        ON CONFLICT DO UPDATE SET cases = cases {sign} 1;"""


_REVISE = "UPDATE counters SET revision = revision + 1;"
# Every scrape and page asks for these, so triggers keep them and nothing has to count rows.
_COUNTS = (
    """CREATE TABLE tallies (
        kind TEXT PRIMARY KEY,
        raised INTEGER NOT NULL DEFAULT 0,
        kept INTEGER NOT NULL DEFAULT 0,
        open INTEGER NOT NULL DEFAULT 0,
        alerted INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID""",
    "INSERT INTO tallies (kind) VALUES ('bot'), ('campaign'), ('susceptible')",
    """CREATE TABLE shelves (
        shelf TEXT, kind TEXT, day INTEGER, cases INTEGER NOT NULL, PRIMARY KEY (shelf, kind, day)
    ) WITHOUT ROWID""",
    """CREATE TABLE alert_days (
        day INTEGER, kind TEXT, alerts INTEGER NOT NULL, PRIMARY KEY (day, kind)
    ) WITHOUT ROWID""",
    # One row. `revision` rises with every change, and versions are taken from it.
    "CREATE TABLE counters (revision INTEGER, labelled_at REAL, verdicts_since_sample INTEGER)",
    "INSERT INTO counters VALUES (0, 0, 0)",
    """CREATE TRIGGER alert_added AFTER INSERT ON alerts BEGIN
        UPDATE tallies SET raised = raised + 1, kept = kept + 1 WHERE kind = new.kind;
        INSERT INTO alert_days VALUES (new.day, new.kind, 1) ON CONFLICT DO UPDATE SET alerts = alerts + 1;
    END""",
    """CREATE TRIGGER alert_removed AFTER DELETE ON alerts BEGIN
        UPDATE tallies SET kept = kept - 1 WHERE kind = old.kind;
        UPDATE alert_days SET alerts = alerts - 1 WHERE day = old.day AND kind = old.kind;
    END""",
    f"CREATE TRIGGER case_added AFTER INSERT ON cases BEGIN {_count_case('new', '+')} {_REVISE} END",
    f"CREATE TRIGGER case_removed AFTER DELETE ON cases BEGIN {_count_case('old', '-')} {_REVISE} END",
    f"CREATE TRIGGER case_changed AFTER UPDATE ON cases BEGIN {_REVISE} END",
    f"""CREATE TRIGGER case_moved AFTER UPDATE OF status, hidden, lift, alert, day ON cases
    BEGIN {_count_case("old", "-")} {_count_case("new", "+")} END""",
)

_CAMPAIGNS = (
    """CREATE TABLE campaigns (
        id TEXT PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
        body BLOB NOT NULL
    )""",
    # Absorbed, or with no successor, dropped.
    "CREATE TABLE former_campaigns (id TEXT PRIMARY KEY, successor TEXT) WITHOUT ROWID",
    "CREATE INDEX former_by_successor ON former_campaigns (successor)",
    # A row outlasts the membership: a resumed run shrinks a campaign and regrows it, and nobody joins anew.
    """CREATE TABLE members (
        campaign TEXT NOT NULL,
        account TEXT NOT NULL,
        joined INTEGER NOT NULL,
        present INTEGER NOT NULL DEFAULT 1,
        folded INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (campaign, account)
    ) WITHOUT ROWID""",
    "CREATE INDEX members_by_account ON members (account)",
    """CREATE TABLE campaign_targets (
        campaign TEXT NOT NULL REFERENCES campaigns ON DELETE CASCADE,
        account TEXT NOT NULL,
        PRIMARY KEY (campaign, account)
    ) WITHOUT ROWID""",
    "CREATE INDEX targets_by_account ON campaign_targets (account)",
)

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END"
_VERDICTS = (
    """CREATE TABLE audit (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        moderator TEXT NOT NULL,
        action TEXT NOT NULL,
        label TEXT,
        accounts INTEGER NOT NULL,
        undoes INTEGER UNIQUE
    )""",
    "CREATE INDEX audit_by_action ON audit (action)",
    f"CREATE TRIGGER audit_kept BEFORE DELETE ON audit {_REFUSE}",
    f"CREATE TRIGGER audit_unchanged BEFORE UPDATE ON audit {_REFUSE}",
    # Whom an entry was about, and what was said. It stands apart so that an erasure can remove it.
    "CREATE TABLE audit_details (entry INTEGER PRIMARY KEY, account TEXT, campaign TEXT, note TEXT NOT NULL)",
    "CREATE INDEX details_by_account ON audit_details (account)",
    "CREATE INDEX details_by_campaign ON audit_details (campaign)",
    "CREATE INDEX details_with_notes ON audit_details (entry) WHERE note != ''",
    # The latest that is not undone stands. Entry 0 is the label from the recording.
    """CREATE TABLE verdicts (
        account TEXT NOT NULL,
        entry INTEGER NOT NULL,
        label TEXT NOT NULL,
        at REAL NOT NULL,
        renewals INTEGER NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0,
        undone INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (account, entry)
    ) WITHOUT ROWID""",
    "CREATE INDEX verdicts_by_entry ON verdicts (entry)",
    # It covers the members who had joined by the revision `seen`.
    """CREATE TABLE campaign_verdicts (
        entry INTEGER PRIMARY KEY,
        campaign TEXT NOT NULL,
        label TEXT NOT NULL,
        seen INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        undone INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX verdicts_by_campaign ON campaign_verdicts (campaign)",
    "CREATE TABLE exceptions (entry INTEGER, account TEXT, PRIMARY KEY (entry, account)) WITHOUT ROWID",
    "CREATE INDEX exceptions_by_account ON exceptions (account)",
    "CREATE TABLE acknowledgements (account TEXT PRIMARY KEY, entry INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE users (name TEXT PRIMARY KEY, role TEXT NOT NULL, digest BLOB NOT NULL) WITHOUT ROWID",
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
    """CREATE TABLE model_changes (
        position INTEGER PRIMARY KEY,
        tick INTEGER,
        action TEXT NOT NULL,
        live TEXT NOT NULL,
        shadow TEXT,
        previous TEXT,
        given TEXT,
        rules BLOB
    )""",
    "CREATE INDEX model_changes_by_tick ON model_changes (tick)",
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

_NOTIFYING = (
    # Positions in `alerts`: a sink is done with those up to `done`, and may have those up to `tried`.
    """CREATE TABLE cursors (
        sink TEXT PRIMARY KEY, done INTEGER NOT NULL, tried INTEGER NOT NULL
    ) WITHOUT ROWID""",
    # A campaign that dissolves and forms again is stored again, at a position past the cursor.
    """CREATE TABLE campaigns_tried (
        sink TEXT, campaign TEXT, done INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (sink, campaign)
    ) WITHOUT ROWID""",
    # What Alertmanager is told. A row outlasts its case, whose alert has yet to be resolved.
    """CREATE TABLE announcements (
        case_id TEXT PRIMARY KEY, kind TEXT NOT NULL, started_at REAL NOT NULL, resolved_at REAL,
        campaign TEXT
    ) WITHOUT ROWID""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (*_CASES, *_SEARCH, *_COUNTS, *_CAMPAIGNS, *_VERDICTS, *_JOURNAL, *_REJECTIONS, *_NOTIFYING),
)
