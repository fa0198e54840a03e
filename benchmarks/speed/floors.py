"""The least that a Python program doing a command's job must do. Each is a name and a script over paths."""

import sys
from functools import cache
from typing import NamedTuple

from benchmarks.measuring import Cost, cost_of


class Floor(NamedTuple):
    name: str
    script: str

    def then(self, other: "Floor") -> "Floor":
        return Floor(f"{self.name} + {other.name}", f"{self.script}\n{other.script}")


@cache
def cost(floor: Floor) -> Cost:
    return cost_of([sys.executable, "-c", floor.script])


PYTHON = Floor("python", "pass")
NUMBA = Floor("import numba", "import numba")
TORCH = Floor("import torch", "import torch")
SKLEARN = Floor("import sklearn", "import sklearn.ensemble")


def loads(recording: object) -> Floor:
    return Floor("json.loads", f"import json\nfor line in open({str(recording)!r}): json.loads(line)")


def rewrite(lines: object) -> Floor:
    script = f"import json\nfor line in open({str(lines)!r}): print(json.dumps(json.loads(line)))"
    return Floor("json.loads and dumps", script)


def rows(folder: object) -> Floor:
    tables = f"import csv, pathlib\nfor path in pathlib.Path({str(folder)!r}).glob('*.csv'):"
    return Floor("csv.DictReader", f"{tables}\n for row in csv.DictReader(path.open()): pass")


def read(checkpoint: object) -> Floor:
    return Floor("numpy.fromfile", f"import numpy\nnumpy.fromfile({str(checkpoint)!r}, 'u1')")


def query(database: object) -> Floor:
    script = f"import sqlite3\nsqlite3.connect({str(database)!r}).execute('SELECT * FROM alerts').fetchall()"
    return Floor("SQLite, all alerts", script)


def copy(folder: object) -> Floor:
    scratch = "import shutil, tempfile\nwith tempfile.TemporaryDirectory() as to:"
    return Floor("copying the state", f"{scratch} shutil.copytree({str(folder)!r}, to + '/copy')")


def produce(recording: object, address: str) -> Floor:
    config = {"bootstrap.servers": address, "queue.buffering.max.messages": 0}
    script = (
        f"import confluent_kafka\nproducer = confluent_kafka.Producer({config})\n"
        f"for line in open({str(recording)!r}, 'rb'): producer.produce('floor', line)\nproducer.flush()"
    )
    return Floor("a bare producer", script)
