import pytest

from graphstore.store import GraphStore
from models.features.names import COLUMN
from models.features.table import FeatureTable
from streams.enrich import to_batch
from streams.events import Profile


@pytest.mark.parametrize(
    ("handle", "length"),
    [
        pytest.param("ann.bsky.social", 3, id="Bluesky's default domain"),
        pytest.param("ann@social.example", 3, id="a Mastodon host"),
        pytest.param("ann.example", 11, id="a domain of her own"),
        pytest.param("ann@home", 8, id="no host"),
    ],
)
def test_a_handle_is_measured_without_its_host(handle, length):
    store = GraphStore()
    store.apply(to_batch([Profile(0.0, "a", handle=handle)]))
    assert FeatureTable(store).current(store.accounts.present())[0, COLUMN["handle_length"]] == length
