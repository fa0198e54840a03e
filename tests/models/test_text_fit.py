import sys

import numpy as np
import pytest

from graphstore.batch import SIGNALS
from models.text import analyse, fit
from models.text.goemotions import auc_by_feeling, read_split
from models.text.lexicons import empath_categories
from models.text.weights import FEELINGS, SHIPPED, Weights

AUC_FLOORS = {"sentiment": 0.935, "anger": 0.84, "fear": 0.93, "joy": 0.89, "sadness": 0.89, "disgust": 0.88}


def test_auc_on_the_dev_split(data):
    comments = read_split(data / "text" / "goemotions", "dev")
    signals = analyse(comments.texts, ["en"] * len(comments.texts)).signals
    aucs = auc_by_feeling(comments.labels, signals[:, [SIGNALS.index(name) for name in FEELINGS]])
    assert {name: auc for name, auc in zip(FEELINGS, aucs, strict=True) if auc < AUC_FLOORS[name]} == {}


def test_the_command_reproduces_the_shipped_weights(data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["fit", str(data), "--output", str(tmp_path / "weights.tsv")])
    fit.main()
    fitted, shipped = Weights.load(tmp_path / "weights.tsv"), Weights.load(SHIPPED)
    assert fitted.features == shipped.features
    np.testing.assert_allclose(fitted.values, shipped.values, atol=0.05)


def test_the_command_names_a_missing_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["fit", str(tmp_path)])
    with pytest.raises(SystemExit):
        fit.main()
    assert "emotions.txt" in capsys.readouterr().err


def test_the_weights_match_the_installed_categories():
    shipped = [name for name in Weights.load(SHIPPED).features if name.startswith("<empath:")]
    assert shipped == [f"<empath:{name}>" for name in empath_categories()]
