import json
import math
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from models.features.names import COLUMN, FEATURES
from models.horfbot.augmentor import Augmentor
from models.horfbot.graph import FAN_OUT, Graph
from models.horfbot.model import Card, Model, ModelError
from models.horfbot.network import Shape
from models.horfbot.objective import Recipe, contrastive_loss
from models.horfbot.training import alert_threshold, new_forest, predict, train

SMALL = Shape(members=2, width=4)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Tensors this small only lose by being shared out.
    yield
    torch.set_num_threads(threads)


def noise(accounts):
    x = torch.full((accounts, len(FEATURES)), torch.nan)
    x[:, [COLUMN["age_days"], COLUMN["post_rate"]]] = torch.rand(accounts, 2)
    return x


def test_the_contrastive_loss_is_equation_12():
    first, second = torch.randn(2, 3, 5, 7)
    y, temperature = torch.tensor([0, 1, 1, 0, 0, 0, 1.0]), 0.3

    def term(anchors, others, i):
        weights = [math.exp(torch.cosine_similarity(anchors[i], other, 0) / temperature) for other in others]
        return np.mean([-math.log(weights[j] / sum(weights)) for j in range(len(y)) if y[j] == y[i]])

    terms = [
        (term(one.T, two.T, i) + term(two.T, one.T, i)) / 2
        for one, two in zip(first, second, strict=True)
        for i in range(len(y))
    ]
    assert float(contrastive_loss(first, second, y, temperature)) == pytest.approx(np.mean(terms), rel=1e-5)


def test_the_augmentor_swaps_within_a_class_and_touches_only_training_labels():
    y = torch.tensor([0, 1, torch.nan]).repeat(30)
    graph = Graph(noise(90), y, torch.tensor([[2, 5], [0, 8]]), torch.tensor([0, 3]))
    chosen = (~y.isnan()).nonzero().squeeze(1)
    _, stand_in, augmented = Augmentor(new_forest(graph.x, SMALL).ramps, similar=2)(graph, chosen)

    swapped = stand_in != torch.arange(90)
    assert swapped.sum() > 20
    assert torch.equal(y[stand_in[swapped]], y[swapped])  # NaN equals nothing.
    kept, added = augmented.edge_index.tensor_split([2], dim=1)
    assert torch.equal(kept, graph.edge_index)
    assert added.shape[1] + swapped.sum() == 2 * len(chosen)
    assert not y[added].isnan().any()


def test_training_learns_a_label_that_only_the_graph_reveals():
    """Each account has one neighbour, which has a mark if the account is a bot."""
    count = 160
    truth, x = (torch.arange(count) % 2).float(), noise(2 * count)
    x[count:, COLUMN["followers"]] = 1000 * truth + torch.rand(count)
    y = torch.cat([truth[:100], torch.full((2 * count - 100,), torch.nan)])
    edges = torch.stack([torch.arange(count) + count, torch.arange(count)])
    graph = Graph(x, y, edges, torch.zeros(count, dtype=torch.long))
    model, _, _ = train(graph, "test", Recipe(steps=30), seed=0, on_step=lambda: None)

    def unseen_auc(graph):
        return roc_auc_score(truth[100:], predict(model.forest, graph)[100:count])

    assert unseen_auc(graph) > 0.95
    assert unseen_auc(Graph.without_edges(x, y)) < 0.7


def numbered_graph(accounts, edges):
    """Each account's first feature is its number, and no edge is there twice."""
    x, y = torch.arange(accounts).float()[:, None], (torch.arange(accounts) % 2).float()
    y[torch.rand(accounts) < 0.7] = torch.nan
    reader = (accounts * torch.rand(edges) ** 3).long()  # So that some bags are far over the fan-out.
    links = torch.stack([torch.randint(accounts, (edges,)), reader, torch.randint(4, (edges,))]).unique(dim=1)
    return Graph(x, y, links[:2], links[2])


def links_of(graph):
    source, reader = graph.x[graph.edge_index, 0].long().tolist()
    return list(zip(source, reader, graph.edge_type.tolist(), strict=True))


@pytest.mark.parametrize("edges", [pytest.param(8000, id="sparse"), pytest.param(60_000, id="dense")])
def test_a_sampled_batch_has_only_real_edges_and_labels_only_on_its_seeds(edges):
    graph = numbered_graph(6000, edges)
    real, taught = set(links_of(graph)), set()
    bags = Counter((reader, channel) for _, reader, channel in real)
    for batch in islice(graph.batches(1024), 5):
        links, numbers = links_of(batch), batch.x[:, 0].long()
        seeds = numbers[~batch.y.isnan()]
        assert len(batch) < len(graph) / 2
        assert len(set(links)) == len(links)
        assert set(links) <= real
        assert torch.equal(batch.y[~batch.y.isnan()], graph.y[seeds])  # NaN equals nothing.
        # A labelled account that was only reached as a neighbour would lack some of its own.
        first = set(seeds.tolist())
        second = {source for source, reader, _ in links if reader in first} - first
        assert Counter((reader, channel) for _, reader, channel in links) == {
            (reader, channel): min(bags[reader, channel], fan_out)
            for readers, fan_out in zip((first, second), FAN_OUT, strict=True)
            for reader in readers
            for channel in range(4)
            if bags[reader, channel]
        }
        assert first - taught
        taught |= first


def test_a_small_graph_is_its_own_batch():
    graph = numbered_graph(100, 300)
    assert next(graph.batches(50)) is graph


def test_one_class_is_refused():
    graph = Graph.without_edges(noise(20), torch.ones(20))
    with pytest.raises(ModelError, match="there are 20 and 0"):
        train(graph, "test", Recipe(), seed=0, on_step=lambda: None)


def test_the_threshold_passes_only_the_stated_share_of_humans():
    scores = torch.linspace(0, 1, 1000)
    assert (scores >= alert_threshold(scores, flagged=0.01)).sum() == 10
    assert alert_threshold(scores / 10) == 0.5


@pytest.fixture
def saved(tmp_path):
    model = Model(new_forest(noise(50), SMALL).eval(), Card(name="test", threshold=0.7, shape=SMALL))
    model.save(tmp_path)
    return model


def test_a_saved_model_loads_as_it_was(saved, tmp_path):
    loaded = Model.load(tmp_path)
    graph = Graph(noise(9), torch.zeros(9), torch.randint(9, (2, 20)), torch.randint(4, (20,)))
    assert (loaded.card, loaded.version) == (saved.card, saved.version)
    assert torch.equal(predict(loaded.forest, graph), predict(saved.forest, graph))


def card_with(**fields):
    return lambda content: json.dumps(json.loads(content) | fields).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        pytest.param("model.json", card_with(features=FEATURES[1:]), "age_days", id="other features"),
        pytest.param("model.json", card_with(features=FEATURES[::-1]), "their order", id="another order"),
        pytest.param("model.json", card_with(format_version=99), "Upgrade", id="a later release"),
        pytest.param("model.json", card_with(shape={}), "not a model folder", id="another shape"),
        pytest.param("model.json", lambda card: card[:20], "not a model folder", id="a cut card"),
        pytest.param("weights.safetensors", lambda all: all[:-9], "not a model folder", id="cut weights"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(saved, tmp_path, name, damage, message):
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(ModelError, match=message):
        Model.load(tmp_path)


def test_a_set_of_nothing_but_labels_is_refused():
    with pytest.raises(ModelError, match="Nothing is known"):
        new_forest(torch.full((20, len(FEATURES)), torch.nan), Shape())
