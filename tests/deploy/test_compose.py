"""What can be said of the compose file and the image without a Docker engine."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml

from lurewatch.options import SETTINGS
from tests.harness.stack import ROOT, compose_config

ONE_OFF = {"setup", "feed"}


@pytest.fixture(scope="module")
def services():
    return compose_config("--profile", "gpu")["services"]


def mounted(service, target):
    (mount,) = (each for each in service["volumes"] if Path(target).is_relative_to(each["target"]))
    return Path(mount["source"]) / Path(target).relative_to(mount["target"])


def test_the_gpu_profile_adds_a_twin_of_the_watcher(services):
    assert services.keys() - compose_config()["services"].keys() == {"lurewatch-gpu"}
    cpu, gpu = services["lurewatch"], services["lurewatch-gpu"]
    differences = {key for key in gpu if gpu[key] != cpu.get(key)}
    assert differences == {"profiles", "environment", "networks", "deploy"}
    assert gpu["environment"] == cpu["environment"] | {"LUREWATCH_DEVICE": "cuda"}
    assert gpu["networks"]["default"]["aliases"] == ["lurewatch"]


def test_ports_are_on_loopback_images_are_pinned_and_servers_are_checked(services):
    for name, service in services.items():
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert ("healthcheck" in service) == (name not in ONE_OFF)
        for mount in service["volumes"]:
            assert mount["type"] == "volume" or (mount["read_only"] and Path(mount["source"]).exists())


def test_no_secret_has_a_default_and_every_setting_exists(services):
    for service in services.values():
        for name, value in service.get("environment", {}).items():
            assert not (value and name.endswith(("PASSWORD", "SECRET", "TOKEN")))
            assert not name.startswith("LUREWATCH_") or name.removeprefix("LUREWATCH_").lower() in SETTINGS
    password = services["grafana"]["environment"]["GF_SECURITY_ADMIN_PASSWORD__FILE"]
    assert mounted(services["grafana"], password) == mounted(
        services["setup"], services["setup"]["command"][2]
    )


def test_grafana_is_given_the_dashboards_and_prometheus(services):
    grafana = services["grafana"]

    def provisioned(kind):
        (path,) = mounted(grafana, f"/etc/grafana/provisioning/{kind}").iterdir()
        return yaml.safe_load(path.read_text())

    (provider,) = provisioned("dashboards")["providers"]
    dashboards = set(mounted(grafana, provider["options"]["path"]).iterdir())
    assert {path.name for path in dashboards} == {"moderators.json", "operators.json"}
    assert mounted(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]) in dashboards
    (source,) = provisioned("datasources")["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"


def test_the_image_gets_the_whole_package_and_owns_its_volumes(services):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [*project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"], "README.md", "LICENSE"]
    assert {f"!{name}" for name in needed} <= set((ROOT / ".dockerignore").read_text().split())
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert "\nUSER 10001\n" in dockerfile
    owned = " ".join(re.findall("install -d -o lurewatch .*", dockerfile)).split()
    for service in services.values():
        if "build" in service:
            assert {each["target"] for each in service["volumes"] if each["type"] == "volume"} <= set(owned)
