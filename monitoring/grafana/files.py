"""Each dashboard as the file that Grafana is provisioned with."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from monitoring.grafana.moderators import moderators
from monitoring.grafana.operators import operators

FOLDER = Path(__file__).parent / "dashboards"


def dashboard_files() -> dict[Path, str]:
    encoder = JSONEncoder(sort_keys=True, indent=1)
    return {
        FOLDER / f"{make.__name__}.json": encoder.encode(make()) + "\n" for make in (moderators, operators)
    }
