"""A cohort from a CSV of features and classes."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from graphstore.batch import STATUSES
from lurewatch.study.cohort import CLASSES, Cohort, known_columns
from models.features.names import FEATURES, TRAITS
from streams.tabular.decimals import Decimals
from streams.tabular.tables import Table, UnreadableTable
from streams.values import Malformed, read_time


def cohort_of_table(path: Path) -> Cohort:
    """A row without a class is left out, as most rows of `export accounts` have none."""
    as_text = Table(path, dict.fromkeys(FEATURES, str), (), sparse=["target_class"])
    number = Decimals(lambda: (cell for _, row in as_text.rows() for cell in row.values())).read
    readers: dict[str, Callable[[Any], Any]] = dict.fromkeys((*FEATURES, "simulated"), number) | {
        "dominant_trait": lambda cell: TRAITS.index(cell.lower()) if cell.lower() in TRAITS else number(cell),
        "target_class": _one_of(CLASSES),
        "status": _one_of((*STATUSES, "erased")),
        "contact_at": read_time,
        "account": str,
    }
    values, classes, moments, simulated, has_status = array("f"), [], [], False, False
    fates: dict[str, Counter[str]] = {name: Counter() for name in CLASSES}
    lines: dict[str, int] = {}
    for line, row in Table(path, readers, (), sparse=["target_class"]).rows():
        if "target_class" not in row:
            continue
        if "account" in row and (first := lines.setdefault(row["account"], line)) != line:
            reason = f"this `account` is also on line {first}, and would be tested on itself: keep one row"
            raise UnreadableTable(path, reason, line)
        values.extend([row.get(name, np.nan) for name in FEATURES])
        classes.append(CLASSES.index(row["target_class"]))
        moments.append(row.get("contact_at"))
        fates[row["target_class"]][row.get("status", "active")] += 1
        simulated |= bool(row.get("simulated"))
        has_status |= "status" in row
    features = known_columns(FEATURES, np.array(values, np.float32).reshape(-1, len(FEATURES)))
    if classes and not features:
        raise UnreadableTable(path, "it has no feature, such as `following_rate`: docs/reference/features.md")
    return Cohort(
        source="table",
        simulated=simulated,
        counts={name: counted.total() for name, counted in fates.items()},
        classes=np.array(classes, np.int64),
        features=features,
        moments=None if None in moments else np.array(moments),
        fates=fates if has_status else None,
    )


def _one_of(names: Collection[str]) -> Callable[[str], str]:
    def read(cell: str) -> str:
        if cell.lower() not in names:
            raise Malformed(f"must be empty or one of {', '.join(names)}")
        return cell.lower()

    return read
