"""The compose file's services, but for Grafana, working together on a simulated network."""

import json
import math
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
import yaml

from tests.harness.alertmanager import Receiver
from tests.harness.events import DAY, write
from tests.harness.moderators import Moderator
from tests.harness.processes import wait_until
from tests.harness.programs import program
from tests.harness.rings import in_order, ring
from tests.harness.stack import ROOT, Stack

EVENTS = 12_000
# Long enough for the susceptibility model, which learns from a contact after a week.
WORLD = f"--accounts 400 --events {EVENTS} --days 10 --bot-share 0.25 --seed 7"
MEMBERS = [f"member{place}" for place in range(14)]


def hurried(prometheus_config):
    return prometheus_config.replace("15s", "1s")


def notifying(url, alertmanager_config):
    config = yaml.safe_load(alertmanager_config)
    config["route"]["routes"][0] |= {"group_wait": "100ms", "group_interval": "200ms"}
    (moderators,) = (each for each in config["receivers"] if each["name"] == "moderators")
    moderators["webhook_configs"] = [{"url": url, "send_resolved": True}]
    return json.dumps(config)


def lurewatch(*arguments):
    command = [sys.executable, "-m", "lurewatch", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Prometheus(httpx.Client):
    def __init__(self, address):
        super().__init__(base_url=f"http://{address}/api/v1", trust_env=False, timeout=60)

    def read(self, path, **parameters):
        return self.get(path, params=parameters).raise_for_status().json()["data"]

    def numbers(self, query):
        """NaN is not data."""
        values = [float(series["value"][1]) for series in self.read("query", query=query)["result"]]
        return [value for value in values if not math.isnan(value)]


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def stack(tmp_path_factory, receiver):
    edits = {"prometheus.yml": hurried, "alertmanager.yml": lambda text: notifying(receiver.url, text)}
    with Stack(tmp_path_factory.mktemp("stack"), edits, DEMO_WORLD=WORLD, DEMO_SPEED="1e9") as stack:
        stack.start("setup")
        stack.start_kafka()
        stack.wait_for_exit("setup")
        for step in (stack.start, stack.wait_for_health):
            for service in ("alertmanager", "prometheus", "lurewatch"):
                step(service)
        yield stack


@pytest.fixture(scope="module")
def prometheus(stack):
    """Once it has seen the stream both empty and fed."""
    with Prometheus(stack.address(9090)) as prometheus:
        wait_until(lambda: prometheus.numbers("lurewatch_ticks_total"), patience=60)
        stack.start("feed")
        stack.wait_for_exit("feed")
        wait_until(lambda: prometheus.numbers(f"sum(lurewatch_events_total) >= {EVENTS}"))
        yield prometheus


@contextmanager
def signed_in(stack, secret):
    with Moderator(f"http://{stack.address(8460)}") as client:
        client.headers["authorization"] = f"Bearer {secret}"
        yield client


@pytest.fixture(scope="module")
def moderator(stack, prometheus):
    secret = lurewatch("user", "add", "ann", "--role", "moderator", "--state", stack.volume("state"))
    with signed_in(stack, secret) as moderator:
        yield moderator


def test_the_scrape_needs_its_secret_and_passes_promtool(stack, prometheus):
    with signed_in(stack, "guess") as stranger:
        assert stranger.get("/metrics").status_code == 401
    with signed_in(stack, (stack.volume("prometheus-secret") / "secret").read_text().strip()) as viewer:
        scrape = viewer.get("/metrics").raise_for_status().text
        assert viewer.post("/api/v1/verdicts", json={}).status_code == 403
    check = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(check, input=scrape, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    assert len((stack.volume("grafana-secret") / "password").read_text()) > 30


def test_prometheus_runs_the_rules_and_knows_alertmanager(prometheus):
    rules = [rule for group in prometheus.read("rules")["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
    assert len(prometheus.read("alertmanagers")["activeAlertmanagers"]) == 1
    assert prometheus.numbers("lurewatch_simulated * lurewatch_live") == [1]
    for rule in rules:
        if rule["type"] == "recording":
            wait_until(lambda name=rule["name"]: prometheus.numbers(name), patience=30)


def test_a_planted_campaign_reaches_a_receiver_and_resolves_with_its_verdict(
    stack, moderator, receiver, tmp_path
):
    events = [event | {"at": event["at"] + 12 * DAY} for event in in_order(ring(MEMBERS))]
    lurewatch("publish", write(tmp_path / "ring.jsonl", events), "--to", f"kafka://{stack.address(9094)}")

    def planted():
        return moderator.read("alerts", kind="campaign", account=MEMBERS[0])["items"]

    (alert,) = wait_until(planted, patience=60)
    assert sorted(alert["accounts"]) == sorted(MEMBERS)
    firing, *_ = wait_until(lambda: receiver.alerts("firing", case=alert["id"]), patience=60)
    assert firing["generatorURL"].startswith(f"http://{stack.address(8460)}/")
    assert moderator.get(firing["generatorURL"]).status_code == 200
    assert not receiver.alerts("resolved", case=alert["id"])

    moderator.judge("bot", campaign=alert["id"])
    wait_until(lambda: receiver.alerts("resolved", case=alert["id"]), patience=60)


def test_every_query_of_every_panel_returns_numbers(prometheus, moderator):
    while moderator.read("overview")["precision"]["value"] is None:
        # Nothing is drawn while the detector is writing.
        for case in wait_until(lambda: [each for each in moderator.queue() if each["sampled"]], patience=30):
            moderator.judge("bot" if case["alert"] else "human", account=case["account"])
    wait_until(lambda: prometheus.numbers("lurewatch_sampled_verdicts >= 10"), patience=30)

    queries = [
        target["expr"]
        for path in (ROOT / "monitoring" / "grafana" / "dashboards").iterdir()
        for panel in json.loads(path.read_text())["panels"]
        for target in panel.get("targets", ())
    ]
    assert len(queries) > 40
    assert [query for query in queries if not prometheus.numbers(query)] == []
    for kind in ("kafka", "alertmanager"):
        assert prometheus.numbers(f'lurewatch_notifier_sent_total{{notifier="{kind}"}} > 0')


def test_a_second_start_feeds_nothing_again_and_is_still_scraped(stack, prometheus):
    password = stack.volume("grafana-secret") / "password"
    recording = stack.volume("demo") / "events.jsonl"
    before = password.read_text()
    recording.unlink()
    for service in ("feed", "setup"):
        stack.start(service)
        stack.wait_for_exit(service)
    assert (password.read_text(), recording.exists()) == (before, False)
    (now,) = prometheus.numbers("vector(time())")
    wait_until(lambda: prometheus.numbers(f"timestamp(up) > {now} and up == 1"), patience=30)
