import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.errors import MonitoringError
from monitoring.tables import iso, write_rows


def written(rows, columns, format):
    out = io.BytesIO()
    write_rows(rows, columns, format, out)
    return out.getvalue().decode()


def through_csv(value):
    _, (cell,) = csv.reader(io.StringIO(written([{"value": value}], ["value"], "csv"), newline=""))
    return cell


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        pytest.param(None, "", id="unknown"),
        pytest.param(math.nan, "", id="NaN"),
        pytest.param(-0.3, "-0.3", id="a negative number"),
        pytest.param(-3, "-3", id="a negative integer"),
        pytest.param("-1003", "-1003", id="an id that is a negative number"),
        pytest.param(True, "true", id="a flag"),
        pytest.param(["é", 'b"'], '["é","b\\""]', id="a list"),
        pytest.param({"a": None}, '{"a":null}', id="a mapping"),
        pytest.param("=1+1", "'=1+1", id="equals"),
        pytest.param("+A1", "'+A1", id="plus"),
        pytest.param("-1+A1", "'-1+A1", id="minus"),
        pytest.param("@ann", "'@ann", id="at"),
        pytest.param("  =1", "'  =1", id="after spaces"),
        pytest.param("\tx", "'\tx", id="a tab"),
        pytest.param("a=b", "a=b", id="a sign inside"),
    ],
)
def test_csv_cells(value, cell):
    assert through_csv(value) == cell


@given(st.text(alphabet='a ,;"\r\n\t\\é\u2028'))
def test_text_survives_csv(text):
    assert through_csv("x" + text) == "x" + text


@pytest.mark.parametrize(
    ("format", "empty", "full"),
    [
        ("csv", "a,b\n", "a,b\n1,2\n,\n"),
        ("jsonl", "", '{"a":1,"b":2}\n{"a":null,"b":null}\n'),
    ],
)
def test_exactly_the_columns_are_written(format, empty, full):
    assert written([], ["a", "b"], format) == empty
    assert written([{"b": 2, "c": 3, "a": 1}, {"a": math.nan}], ["a", "b"], format) == full


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_rows_are_written_before_the_last_is_read(format):
    out = io.BytesIO()

    def rows():
        yield from ({"n": n} for n in range(5_000))
        assert b"2500" in out.getvalue()

    write_rows(rows(), ["n"], format, out)
    assert b"4999" in out.getvalue()


def test_an_unknown_format_is_refused():
    with pytest.raises(MonitoringError, match="'xml'"):
        written([], ["a"], "xml")


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        pytest.param(0, "1970-01-01T00:00:00Z", id="whole seconds keep their zeros"),
        pytest.param(1772355600.123, "2026-03-01T09:00:00.123Z", id="milliseconds"),
        pytest.param(59.9999999, "1970-01-01T00:01:00Z", id="rounds up to a whole second"),
        pytest.param(-1, "1969-12-31T23:59:59Z", id="before 1970"),
    ],
)
def test_iso(seconds, text):
    assert iso(seconds) == text
