"""A graph held in dictionaries, and a desk and an app over it."""

import json
import random

from msgspec.structs import replace

from monitoring.access import Access, Users
from monitoring.desk import Desk
from monitoring.metrics import Metrics
from monitoring.policy import alert_id
from monitoring.readings import Readings
from monitoring.records import Alert, Campaign, Intake, Rejected, RunningScore, Suspect
from monitoring.server import create_app
from monitoring.views import NO_CAMPAIGN, AccountView, Brief, Front, Health, Reach, Surroundings


class FakeGraph:
    """A `GraphView`. Fill it with `add`, or through its attributes."""

    def __init__(self):
        self.accounts = {}
        self.held_posts = {}  # PostView by key.
        self.links = []
        self.people_at_risk = []
        self.unflagged_accounts = []
        self.population = {}  # Norm by feature.
        self.state = Health("m1", 0.8, RunningScore(), caveats=[], running=True)
        self._random = random.Random(1)

    def add(self, account, score=0.9, features=None, **fields):
        handle = fields.pop("handle", f"{account}_handle")
        now = Suspect(account, handle, score or 0.0, [score or 0.0] * 3, features or {}, False, 0, 0)
        blank = AccountView(account, handle, *[None] * 6, False, score, None, None, now, [], [0] * 168)
        self.accounts[account] = replace(blank, **fields)

    def health(self):
        return self.state

    def norms(self):
        return self.population

    def briefs(self, accounts):
        views = [self.accounts[account] for account in accounts if account in self.accounts]
        return {v.account: Brief(v.account, v.handle, v.bot_score, v.label, v.known_bot) for v in views}

    def account(self, account):
        return self.accounts.get(account)

    def posts(self, account, limit):
        own = [post for post in self.held_posts.values() if post.account == account]
        return sorted(own, key=lambda post: -post.at)[:limit]

    def post(self, key):
        return self.held_posts.get(key)

    def surroundings(self, account, limit):
        pairs = [(link.account, link.target) for link in self.links]
        near = dict.fromkeys([account, *(end for pair in pairs if account in pair for end in pair)])
        briefs = self.briefs(list(near)[: limit + 1])
        links = [link for link in self.links if link.account in briefs and link.target in briefs]
        return Surroundings(list(briefs.values()), links)

    def at_risk(self, limit, offset, campaign=None):
        people = [each for each in self.people_at_risk if campaign in (None, each.campaign or NO_CAMPAIGN)]
        return sorted(people, key=lambda person: -person.chance)[offset : offset + limit], len(people)

    def fronts(self):
        campaigns = dict.fromkeys(person.campaign or NO_CAMPAIGN for person in self.people_at_risk)
        return [Front(each, 5, self.at_risk(0, 0, each)[1], 1.0) for each in campaigns]

    def reach(self, campaign):
        waiting = self.at_risk(0, 0, campaign)[1]
        return Reach(waiting, waiting=waiting)

    def unflagged(self, count):
        size = len(self.unflagged_accounts)
        return self._random.sample(self.unflagged_accounts, min(count, size)), size


def parse_events(body):
    """JSON Lines, each with a `type` and an `account`."""
    intake = Intake([], [], {}, [], [])
    for number, line in enumerate(body.splitlines(), 1):
        try:
            event = json.loads(line)
            kind, account = event["type"], event["account"].encode().decode()
            if kind == "label":
                intake.labels[account] = event["label"]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            intake.rejected.append(Rejected("api", number, "not an event"))
            continue
        intake.lines.append(line)
        intake.accounts.append([] if kind == "erase" else [account])
        if kind == "erase":
            intake.erased.append(account)
    return intake


def make_alert(account, score=0.9, kind="bot", day=0, evidence=None, reasons=("why",)):
    at = day * 86_400 + 60.0
    return Alert(alert_id(kind, account), kind, at, [account], score, list(reasons), "m1", evidence or {})


def make_campaign(identity, accounts, **fields):
    return replace(Campaign(identity, list(accounts), {"same_text": 3}, 10.0, 50.0, 0.7, [], []), **fields)


def make_desk(database, graph, readings=Readings, **options):
    return Desk(database, graph, readings, parse_events=parse_events, **options)


def make_app(database, desk, host="127.0.0.1"):
    """`host` only sets the terms of access: nothing is bound."""
    return create_app(Metrics(desk.readings), desk, Access(host, Users(database)))
