from benchmarks.crashes import campaign


def test_kill_9_at_random_moments_changes_nothing_and_loses_no_verdict(kafka, tmp_path):
    rows = campaign(tmp_path, kills=9, events=9000, seed=3, kafka=f"kafka://{kafka.address}/crashes")
    assert [row["run"] for row in rows] == ["replay", "kafka", "replay with verdicts"]
    assert all(row["kills"] and row["alerts"] for row in rows), rows
    assert [(row["differing"], row["lost"]) for row in rows] == [([], 0)] * 3
