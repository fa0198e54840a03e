import re
import subprocess
from pathlib import Path

import yaml

from monitoring.metrics import Metrics
from monitoring.readings import Readings
from tests.harness.programs import program

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "monitoring" / "prometheus"
FILES = sorted(FOLDER.glob("*.rules.yml"))
RULES = [
    rule for path in FILES for group in yaml.safe_load(path.read_text())["groups"] for rule in group["rules"]
]
ALERTS = [rule for rule in RULES if "alert" in rule]


def test_promtool_accepts_the_rules_and_their_unit_tests_pass():
    for arguments in (["check", "rules", *FILES], ["test", "rules", FOLDER / "rules.test.yml"]):
        done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_a_unit_test_and_a_section_in_the_runbook():
    names = {rule["alert"] for rule in ALERTS}
    assert set(re.findall(r'alertname="(\w+)"', (FOLDER / "rules.test.yml").read_text())) == names
    runbook = (ROOT / "docs/reference/runbook.md").read_text()
    sections = dict(re.findall(r"^### (\w+)\n\n\*\*(\w+)", runbook, re.MULTILINE))
    assert sections == {rule["alert"]: rule["labels"]["severity"].title() for rule in ALERTS}
    for rule in ALERTS:
        assert rule["annotations"]["runbook"] == f"docs/reference/runbook.md#{rule['alert'].lower()}"


def test_the_rules_name_only_metrics_that_exist():
    known = set(re.findall(r"lurewatch_\w+", Metrics(Readings).render().decode()))
    known |= {rule["record"] for rule in RULES if "record" in rule}
    named = {name for rule in RULES for name in re.findall(r"[\w:]*lurewatch_[\w:]+", rule["expr"])}
    # The process's own figures exist only on Linux.
    assert {name for name in named - known if "_process_" not in name} == set()
