"""The services of docker-compose.yml as local processes, with their own commands, variables and files.

Each host becomes loopback, each port a free one, and each mount a path under one folder.
"""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.harness.broker import MISSING, Broker, free_ports, kafka_libs
from tests.harness.processes import wait_until
from tests.harness.programs import lacking, program

ROOT = Path(__file__).parents[2]

_PORTS = ("8460", "9090", "9092", "9093", "9094", "9095")
_ADDRESS = re.compile(rf"[\w.]+:({'|'.join(_PORTS)})\b")
_ENTRYPOINTS = {"prometheus": ["prometheus"], "alertmanager": ["alertmanager", "prometheus-alertmanager"]}


def compose_config(*options, **variables):
    """The file as Compose resolves it, with no variables but these."""
    command = [program("docker-compose"), "--env-file", os.devnull, *options, "config", "--format", "json"]
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


class Stack(ExitStack):
    """`edits` maps the name of a mounted file to a function of its text."""

    def __init__(self, folder, edits, **variables):
        super().__init__()
        self._folder, self._edits = folder, edits
        self._services = compose_config(**variables)["services"]
        self._ports = dict(zip(_PORTS, map(str, free_ports(len(_PORTS))), strict=True))
        self._programs = {name: program(*names) for name, names in _ENTRYPOINTS.items()}
        self._libs = kafka_libs() or lacking(MISSING)
        self._processes = {}
        program("wget")

    def address(self, port):
        return f"127.0.0.1:{self._ports[str(port)]}"

    def volume(self, name):
        return self._folder / "volumes" / name

    def start_kafka(self):
        """The image turns each KAFKA_* variable into a property."""
        properties = {
            name.removeprefix("KAFKA_").lower().replace("_", "."): self._local("kafka", value)
            for name, value in self._services["kafka"]["environment"].items()
        }
        broker = Broker(self._folder, self._libs, properties=properties)
        broker.config["bootstrap.servers"] = self.address(9092)
        self.enter_context(broker)

    def start(self, name):
        service = self._services[name]
        for mount in service["volumes"]:
            self._mount(name, mount)
        entrypoint = service["entrypoint"] or [self._programs.get(name, "lurewatch")]
        with (self._folder / f"{name}.log").open("w") as log:
            process = self._spawn(name, entrypoint + service["command"], log)
        self._processes[name] = self.enter_context(process)
        self.callback(_kill_group, process)

    def wait_for_exit(self, name):
        assert self._processes[name].wait(300) == 0, self._log(name)

    def wait_for_health(self, name):
        _, *check = self._services[name]["healthcheck"]["test"]

        def healthy():
            assert self._processes[name].poll() is None, self._log(name)
            with suppress(subprocess.TimeoutExpired):
                self._processes[name].wait(0.5)  # A check is a process, too costly for a tight loop.
            return self._spawn(name, check, subprocess.DEVNULL).wait() == 0

        wait_until(healthy)

    def _spawn(self, name, command, output):
        inherited = {
            variable: value
            for variable, value in os.environ.items()
            if not variable.startswith("LUREWATCH_") and not variable.lower().endswith("_proxy")
        }
        own = {
            variable: self._local(name, value)
            for variable, value in self._services[name].get("environment", {}).items()
            if value is not None
        }
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        local = [self._local(name, self._ports.get(word, word)) for word in command]
        return subprocess.Popen(
            local, env=inherited | own | path, stdout=output, stderr=output, start_new_session=True
        )

    def _place(self, mount):
        if mount["type"] == "volume":
            return self.volume(mount["source"])
        return self._folder / Path(mount["source"]).relative_to(ROOT)

    def _mount(self, name, mount):
        place, source = self._place(mount), Path(mount["source"])
        if mount["type"] == "volume":
            place.mkdir(parents=True, exist_ok=True)
            return
        for file in source.iterdir() if source.is_dir() else [source]:
            copy = place / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(self._edits.get(file.name, str)(self._local(name, file.read_text())))

    def _local(self, name, text):
        places = {mount["target"]: str(self._place(mount)) for mount in self._services[name]["volumes"]}
        targets = "|".join(map(re.escape, places))
        text = re.sub(rf"(?<![\w/])(?:{targets})\b", lambda found: places[found[0]], text)
        return _ADDRESS.sub(lambda found: self.address(found[1]), text).replace("0.0.0.0", "127.0.0.1")

    def _log(self, name):
        return (self._folder / f"{name}.log").read_text()[-4000:]


def _kill_group(process):
    """A script's children and a watcher's workers go with it."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
