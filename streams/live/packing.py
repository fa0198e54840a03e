"""Enriched batches as bytes, for the way from an enrich worker to the detector."""

from collections.abc import Sequence

from graphstore.batch import Batch
from streams.parsing import Rejected


def unpack(packed: Sequence[bytes]) -> tuple[Batch, list[Rejected]]:
    """One batch of them all, with its lines numbered from 1 as the delivery's `origins` count them."""
    raise NotImplementedError
