"""The commands of docs/reference/testing-changes.md, as a new user would type them."""

import re
import shlex
import subprocess
from pathlib import Path

from tests.harness.replays import alerted, exported, replay, simulated_lines

PAGE = Path(__file__).parents[2] / "docs/reference/testing-changes.md"


def write_own_file(folder):
    """The page's ids stand for the reader's own: two blatant bots, and a person."""
    own = folder / "recording.jsonl"
    own.write_bytes(b"\n".join(simulated_lines()))
    replay([own], folder / "probe")
    alerts = [alert for alert in exported(folder / "probe", "alerts") if alert["kind"] == "bot"]
    scored = [row for row in exported(folder / "probe", "accounts") if row["bot_score"] is not None]
    chosen = alerts[0]["accounts"][0], alerts[1]["accounts"][0], scored[-1]["account"]
    text = own.read_text()
    for account, name in zip(chosen, ("1001", "1002", "2001"), strict=True):
        text = text.replace(account, name)
    own.write_text(text)


def test_the_page_leads_from_a_file_to_a_diff_and_a_passing_build(cli, tmp_path):
    write_own_file(tmp_path)
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL))
    printed = []
    for step in filter(str.strip, re.split(r"^(lurewatch .*)\n", script, flags=re.MULTILINE)):
        if step.startswith("lurewatch "):
            result = cli(*shlex.split(step, comments=True)[1:])
            assert result.code == step.endswith("# exits 1"), (step, result.out, result.err)
            printed.append(result.out)
        else:
            subprocess.run(["sh", "-ec", step], cwd=tmp_path, check=True)

    lost = alerted(tmp_path / "before") - alerted(tmp_path / "after")
    page = (tmp_path / "changes.html").read_text()
    assert lost
    assert all(account in page for account in lost)
    assert "bot_threshold" in page
    assert "bot_threshold" in printed[2]
    assert "Against the truth (simulated): 20 bots" in printed[4]
    assert "all 20 met" in printed[5]
    assert "all 3 met" in printed[6]
