import io

import pytest

from streams.datasets.arrays import array_items
from streams.values import Malformed


@pytest.mark.parametrize(
    ("data", "items"),
    [
        pytest.param(b"[]", [], id="empty"),
        pytest.param(b'\xef\xbb\xbf\r\n [\r\n{"a": [1.5]}\r\n]\r\n', [{"a": [1.5]}], id="saved on Windows"),
        pytest.param(b"[1304855289208819713]", [1304855289208819713], id="an id keeps its digits"),
    ],
)
def test_items(data, items):
    assert list(array_items(io.BytesIO(data))) == items


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        pytest.param(b" ", "the file is empty", id="nothing"),
        pytest.param(b'{"item": 1}', "it is not a JSON array in UTF-8", id="an object"),
        pytest.param(b'[{"a": "secr', "the file is cut off", id="cut off"),
        pytest.param(b"[1] [2]", "it is not valid JSON in UTF-8", id="two arrays"),
        pytest.param(b'["secr\xe9t"]', "it is not valid JSON in UTF-8", id="Latin-1"),
        pytest.param(rb'["\udc3d"]', "a string holds half of a character", id="a lone surrogate"),
    ],
)
def test_a_fault_is_named_and_never_quoted(data, reason):
    with pytest.raises(Malformed, match=f"^{reason}$"):
        list(array_items(io.BytesIO(data)))


def test_the_first_item_comes_before_the_file_is_read():
    stream = io.BytesIO(b"[" + b'"word",' * 1_000_000 + b"0]")
    assert next(array_items(stream)) == "word"
    assert stream.tell() < 1_000_000
