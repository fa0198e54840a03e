"""Read GoEmotions, with its 27 emotions grouped into the feelings that lurewatch measures."""

import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from models.text.weights import EMOTIONS


class Comments(NamedTuple):
    texts: list[str]
    labels: np.ndarray  # [comments, FEELINGS], each 0 or 1; sentiment is 0.5 when neutral or mixed.


def read_split(folder: Path, split: str) -> Comments:
    """Read `train`, `dev` or `test`. Joy is positive; the other four emotions are negative."""
    names = (folder / "emotions.txt").read_text(encoding="utf-8").split()
    groups = json.loads((folder / "ekman_mapping.json").read_text(encoding="utf-8"))
    texts, rows = [], []
    with gzip.open(folder / f"{split}.tsv.gz", "rt", encoding="utf-8") as lines:
        for line in lines:
            text, numbers, _ = line.split("\t")
            if text.startswith('"'):
                text = text[1:-1].replace('""', '"')
            # The masks would otherwise give their weights to the ordinary words "name" and "religion".
            texts.append(text.replace("[NAME]", "@name").replace("[RELIGION]", "@religion"))
            given = {names[int(number)] for number in numbers.split(",")}
            felt = {emotion: not given.isdisjoint(groups[emotion]) for emotion in EMOTIONS}
            negative = any(felt[emotion] for emotion in EMOTIONS if emotion != "joy")
            rows.append([(1 + felt["joy"] - negative) / 2, *felt.values()])
    return Comments(texts, np.array(rows))


def auc_by_feeling(labels: np.ndarray, scores: np.ndarray) -> list[float]:
    """AUC of each column. That of sentiment is positive against negative, without the rest."""
    decided = labels != 0.5
    return [
        float(roc_auc_score(truth[kept], score[kept]))
        for truth, score, kept in zip(labels.T, scores.T, decided.T, strict=True)
    ]
