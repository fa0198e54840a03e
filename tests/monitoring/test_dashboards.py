import json
from itertools import product

import pytest

from monitoring.grafana.files import FOLDER, dashboard_files

PATHS = sorted(FOLDER.iterdir())


def test_the_committed_files_are_current():
    committed = {path: path.read_text() for path in PATHS}
    assert committed == dashboard_files(), "run `python -m monitoring.grafana`"


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_panels_are_explained_fill_the_grid_and_start_by_marking_a_simulation(path):
    everything = json.loads(path.read_text())["panels"]
    panels = [panel for panel in everything if panel["type"] != "row"]
    assert panels[0]["targets"][0]["expr"] == "max(lurewatch_simulated)"
    assert all(panel["description"] and panel["targets"] for panel in panels)
    assert len({panel["id"] for panel in everything}) == len(everything)
    cells = [
        cell
        for box in (panel["gridPos"] for panel in everything)
        for cell in product(range(box["y"], box["y"] + box["h"]), range(box["x"], box["x"] + box["w"]))
    ]
    assert sorted(cells) == list(product(range(len(cells) // 24), range(24)))
