import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from graphstore.store import GraphStore
from models.evidence import LesserEvidence
from models.features.names import COLUMN, FEATURES
from models.features.table import FeatureTable
from models.horfbot import network
from models.horfbot.attention import AttentionLayer
from models.horfbot.augmentor import Augmentor, most_similar
from models.horfbot.disguises import camouflage
from models.horfbot.fitting import Tracking
from models.horfbot.graph import Graph
from models.horfbot.model import Card, Model, ModelError
from models.horfbot.network import Forest, as_rows
from models.horfbot.objective import contrastive_loss
from models.horfbot.recipe import Recipe
from models.horfbot.sampling import Sampler
from models.horfbot.scorer import Scorer
from models.horfbot.scoring import predict
from models.horfbot.training import alert_threshold, learn, new_forest, progress_file, train
from models.horfbot.variants import VARIANTS
from models.horfbot.weights import Shape
from models.learning import Problem
from streams.enrich import to_batch
from streams.events import Follow

FAN_OUT = (6, 3)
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


@pytest.mark.parametrize("block", [pytest.param(512, id="at once"), pytest.param(3, id="in blocks")])
def test_the_contrastive_loss_is_equation_12(block):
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
    loss = contrastive_loss(first, second, y, temperature, block)
    assert float(loss) == pytest.approx(np.mean(terms), rel=1e-5)


def test_the_search_in_blocks_finds_each_accounts_nearest_others():
    vectors = torch.randn(50, 4)
    cosines = torch.cosine_similarity(vectors[:, None], vectors[None], 2)
    assert torch.equal(most_similar(vectors, 3, block=7), cosines.argsort(1, descending=True)[:, 1:4])


def test_the_augmentor_swaps_within_a_class_and_touches_only_training_labels():
    y = torch.tensor([0, 1, torch.nan]).repeat(30)
    graph = Graph(noise(90), y, torch.tensor([[2, 5], [0, 8]]), torch.tensor([0, 3]))
    chosen = (~y.isnan()).nonzero().squeeze(1)
    stand_in, augmented = Augmentor(new_forest(graph.x, SMALL).ramps, similar=2)(graph, chosen)

    swapped = stand_in != torch.arange(90)
    assert swapped.sum() > 20
    assert torch.equal(y[stand_in[swapped]], y[swapped])  # NaN equals nothing.
    kept, added = augmented.edge_index.tensor_split([2], dim=1)
    assert torch.equal(kept, graph.edge_index)
    assert added.shape[1] + swapped.sum() == 2 * len(chosen)
    assert not y[added].isnan().any()


@pytest.fixture
def marked():
    """Each of 160 accounts has one neighbour, which has a mark if the account is a bot."""
    count = 160
    truth, x = (torch.arange(count) % 2).float(), noise(2 * count)
    x[count:, COLUMN["followers"]] = 1000 * truth + torch.rand(count)
    y = torch.cat([truth[:80], torch.full((2 * count - 80,), torch.nan)])
    edges = torch.stack([torch.arange(count) + count, torch.arange(count)])
    graph = Graph(x, y, edges, torch.zeros(count, dtype=torch.long))
    return Problem(graph, torch.arange(80, 100), truth[80:100], seed=0)


def unseen_auc(scores):
    return roc_auc_score(torch.arange(100, 160) % 2, scores[100:160])


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_learns_a_label_that_only_the_graph_reveals(marked, name):
    variant = VARIANTS[name]
    quick = replace(variant, members=min(variant.members, 2), changes=variant.changes | {"steps": 40})
    predictor = quick(marked, 0)
    assert unseen_auc(predictor(marked.graph)) > 0.95
    assert unseen_auc(predictor(Graph.without_edges(marked.graph.x, marked.graph.y))) < 0.7


def test_training_in_mixed_precision_learns_too(marked):
    forest = new_forest(marked.graph.x, SMALL)
    learn(forest, marked, Recipe(steps=30, mixed_precision=True))
    assert unseen_auc(predict(forest, marked.graph)) > 0.95


@pytest.mark.parametrize("staged", [pytest.param(False, id="joint"), pytest.param(True, id="staged")])
def test_a_training_that_was_stopped_goes_on_to_the_same_weights(marked, tmp_path, staged):
    def stop(step):
        if step == 7:
            raise KeyboardInterrupt

    recipe, steps = Recipe(steps=12, check_every=2, staged=staged), []
    kept = progress_file(tmp_path, marked.graph, recipe, 0, None)
    with pytest.raises(KeyboardInterrupt):
        train(marked.graph, "test", recipe, 0, Tracking(stop, kept, save_every=0))
    resumed, _ = train(marked.graph, "test", recipe, 0, Tracking(steps.append, kept))
    assert steps == [8, 9, 10, 11, 12]
    assert resumed.version == train(marked.graph, "test", recipe, 0, Tracking())[0].version


def test_other_labels_do_not_resume_the_same_training(marked, tmp_path):
    graphs = marked.graph, replace(marked.graph, y=1 - marked.graph.y)
    assert len({progress_file(tmp_path, graph, Recipe(), 0, None) for graph in graphs}) == 2


def random_graph(accounts=60, edges=400):
    y = (torch.arange(accounts) % 2).float()
    return Graph(noise(accounts), y, torch.randint(accounts, (2, edges)), torch.randint(4, (edges,)))


def test_scores_are_the_same_for_a_few_accounts_for_all_and_in_blocks(monkeypatch):
    graph, rows = random_graph(edges=150), torch.tensor([41, 3, 17])
    forest = new_forest(graph.x, SMALL)
    whole = predict(forest, graph)
    assert predict(forest, graph, rows) == pytest.approx(whole[rows], abs=1e-6)
    monkeypatch.setattr(network, "_SPREAD_BLOCK", 7)
    assert predict(forest, graph) == pytest.approx(whole, abs=1e-6)


def test_a_graph_without_edges_scores_as_lonely_accounts_do():
    graph = random_graph()
    forest, lonely = new_forest(graph.x, SMALL), Graph.without_edges(noise(5), torch.zeros(5))
    assert predict(forest, lonely) == pytest.approx(
        predict(forest, Graph.union([lonely, graph]))[:5], abs=1e-6
    )


def test_attention_is_a_softmax_within_each_relation():
    graph, layer, hidden = random_graph(12, 60), AttentionLayer(1, 4), torch.randn(1, 4, 12)
    query, key, others = layer.query(hidden)[0], layer.key(hidden)[0], torch.zeros(4, 4, 12)
    for channel in range(4):
        for reader in range(12):
            sources = graph.edge_index[0, (graph.edge_index[1] == reader) & (graph.edge_type == channel)]
            affinity = torch.nn.functional.leaky_relu(query[channel, reader] + key[channel, sources], 0.2)
            others[channel, :, reader] = hidden[0][:, sources] @ affinity.softmax(0)
    expected = network.normalise(hidden + layer.join(torch.cat([hidden, others.view(1, 16, 12)], 1)).relu())
    torch.testing.assert_close(
        layer.over(hidden, graph.neighbourhood(), as_rows(hidden), torch.ones(12, 1)), expected
    )


def test_camouflage_gives_only_bots_the_neighbours_of_humans():
    graph = random_graph()
    source, reader = camouflage(graph, 1.0).edge_index
    moved = source != graph.edge_index[0]
    usual = set(
        zip(*(part[graph.y[reader] == 0].tolist() for part in (source, graph.edge_type)), strict=True)
    )
    assert 50 < moved.sum() < 150
    assert graph.y[reader[moved]].all()
    assert set(zip(source[moved].tolist(), graph.edge_type[moved].tolist(), strict=True)) <= usual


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
    for batch in (Sampler(graph).draw(32, FAN_OUT) for _ in range(5)):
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


def test_one_class_is_refused():
    graph = Graph.without_edges(noise(20), torch.ones(20))
    with pytest.raises(ModelError, match="there are 20 and 0"):
        train(graph, "test", Recipe(), 0, Tracking())


def test_the_threshold_passes_only_the_stated_share_of_humans():
    scores = torch.linspace(0, 1, 1000)
    assert (scores >= alert_threshold(scores, flagged=0.01)).sum() == 10
    assert alert_threshold(scores / 10) == 0.5


@pytest.mark.parametrize("humans", [20, 40, 100, 400])
def test_about_one_new_human_in_a_hundred_passes_however_few_set_the_threshold(humans):
    samples, new = (1 + torch.randn(300, humans)).sigmoid(), (1 + torch.randn(10_000)).sigmoid()
    assert 0.005 < np.mean([(new >= alert_threshold(sample)).float().mean() for sample in samples]) < 0.016


def known_by(**columns):
    x = torch.full((len(next(iter(columns.values()))), len(FEATURES)), torch.nan)
    for name, values in columns.items():
        x[:, COLUMN[name]] = torch.as_tensor(values)
    return x


@pytest.mark.parametrize(
    ("columns", "lesser"),
    [
        pytest.param({"posts_seen": [9] * 10}, None, id="all have enough"),
        pytest.param({"posts_seen": [9] * 9 + [1]}, None, id="a few have too little"),
        pytest.param({"posts_seen": [2] * 9 + [1]}, LesserEvidence(posts=2), id="two posts each"),
        pytest.param({"following_seen": [80] * 10}, LesserEvidence(follows=10), id="undated follows"),
        pytest.param({"age_days": [5] * 10}, LesserEvidence(profile_features=1), id="no counts"),
    ],
)
def test_a_model_makes_do_with_as_little_as_its_humans_had(columns, lesser):
    assert LesserEvidence.usual_among(known_by(**columns).numpy()) == lesser


def test_thin_accounts_neither_set_the_threshold_nor_count_as_flagged():
    """The last tenth has one post each, and looks like bots whatever its label."""
    y, thin = (torch.arange(1000) % 2).float(), torch.arange(1000) >= 900
    graph = Graph.without_edges(known_by(posts_seen=torch.where(thin, 1, 9), url_ratio=y.maximum(thin)), y)
    model, validated = train(graph, "test", Recipe(steps=40, taught=0), 0, Tracking())
    assert model.card.threshold == 0.5
    assert not validated.flagged[~validated.is_bot].any()
    assert 0.8 < validated.flagged[validated.is_bot].mean() < 1


def test_bots_are_flagged_where_they_are_too_rare_to_reach_even_odds():
    """The chance of a bot rises with the number of posts, to three in ten."""
    rank = torch.rand(10_000)
    y = (torch.rand(10_000) < 0.3 * rank**8).float()
    graph = Graph.without_edges(known_by(posts_seen=10 + 100 * rank), y)
    _, validated = train(graph, "test", Recipe(steps=80, seeds=512, taught=0), 0, Tracking())
    assert validated.scores.max() < 0.5
    assert 0 < validated.flagged[~validated.is_bot].mean() <= 0.005
    assert validated.flagged[validated.is_bot].mean() > 0.02


def test_humans_of_whom_nothing_is_known_are_refused():
    y = (torch.arange(40) % 2).float()
    with pytest.raises(ModelError, match="Too little is known"):
        train(Graph.without_edges(known_by(posts_seen=9 * y), y), "test", Recipe(), 0, Tracking())


@pytest.fixture
def saved(tmp_path):
    model = Model(new_forest(noise(50), SMALL).weights(), Card(name="test", threshold=0.7, shape=SMALL))
    model.save(tmp_path)
    return model


def test_a_saved_model_loads_as_it_was(saved, tmp_path):
    loaded = Model.load(tmp_path)
    graph = Graph(noise(9), torch.zeros(9), torch.randint(9, (2, 20)), torch.randint(4, (20,)))
    assert (loaded.card.features, loaded.card.threshold) == (("age_days", "post_rate"), 0.7)
    assert loaded.version == saved.version
    assert torch.equal(predict(Forest.of(loaded.weights), graph), predict(Forest.of(saved.weights), graph))


def card_with(**fields):
    return lambda content: json.dumps(json.loads(content) | fields).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        pytest.param("model.json", card_with(features=["age_days", "aura"]), "aura", id="other features"),
        pytest.param("model.json", card_with(features=["age_days"]), "not a model", id="too few features"),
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


def test_a_model_learns_who_the_neighbours_are_and_serves_as_it_trained(tmp_path):
    """All accounts look alike. Bots follow the even hubs and humans the odd ones."""
    generator, names = np.random.default_rng(0), [f"a{number}" for number in range(400)]
    follows = [
        Follow(None, name, f"hub{2 * hub + number % 2}")
        for number, name in enumerate(names)
        for hub in generator.choice(12, 3, replace=False)
    ]
    store = GraphStore()
    store.apply(to_batch(follows))
    rows, y = store.accounts.find(names), np.full(len(store.accounts), np.nan)
    y[rows[:300]] = np.arange(300) % 2 == 0
    graph = Graph.of_store(store, y, 64)
    graph = replace(graph, x=graph.x.index_fill(1, torch.tensor(COLUMN["followers_seen"]), torch.nan))
    train(graph, "test", Recipe(steps=10, taught=0), 0, Tracking())[0].save(tmp_path)

    forest = Forest.of(Model.load(tmp_path).weights)
    scorer = Scorer(forest.weights(), store, FeatureTable(store), "cpu", "float32")
    scorer.score_all()
    served = scorer.votes(rows).mean(0)
    assert roc_auc_score(np.arange(100) % 2 == 0, served[300:]) == 1
    assert served == pytest.approx(predict(forest, graph)[rows].numpy(), abs=1e-4)
    strangers = replace(graph, keys=graph.keys + 1)
    assert roc_auc_score(np.arange(100) % 2 == 0, predict(forest, strangers)[rows[300:]]) < 0.7
