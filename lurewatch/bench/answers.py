"""What `replay --truth` and `--expect` were given. It meets the run only once the run has ended."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lurewatch.bench.expectations import read_expectations
from lurewatch.bench.truth import read_truth

if TYPE_CHECKING:
    from streams.pipeline import Pipeline


class Answers:
    def __init__(self, truth: Path | None, expect: Path | None) -> None:
        self._truth = read_truth(truth) if truth else None
        self._expected = read_expectations(expect) if expect else None
        self.failed = False

    def mark(self, pipeline: "Pipeline") -> dict[str, Any]:
        """What the summary gains: `truth` and `expect`, if they were asked for."""
        from lurewatch.bench.checking import check
        from lurewatch.bench.measuring import measure
        from streams.detecting.viewing import DetectorView

        marks: dict[str, Any] = {}
        alerts = list(pipeline.cases.alerts()) if self._truth or self._expected else []
        if self._truth:
            with pipeline.detector.held_still():
                marks["truth"] = measure(self._truth, alerts, pipeline.detector.store)
        if self._expected:
            view = DetectorView(lambda: pipeline.detector, lambda: False)
            marks["expect"] = check(self._expected, alerts, view, pipeline.detector.rules.allowed)
            self.failed = not marks["expect"]["passed"]
        return marks
