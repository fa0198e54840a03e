"""Graphs as GraphML, for Gephi and the like. It streams, since networkx would hold 220 bytes an edge."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO
from xml.sax.saxutils import escape, quoteattr

Node = tuple[str, Mapping[str, Any]]
Edge = tuple[str, str, Mapping[str, Any]]

_ATTRIBUTES = {
    "handle": ("node", "string"),
    "bot_score": ("node", "double"),
    "susceptibility": ("node", "double"),
    "target_class": ("node", "string"),
    "verdict": ("node", "string"),
    "campaign": ("node", "string"),
    "at": ("edge", "string"),
    "weight": ("edge", "double"),
}
# Also a backslash that reads as one of our escapes, or two ids could become one node.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|\\(?=u[0-9a-f]{4})")
_KEPT_RETURN = {"\r": "&#13;"}  # A parser turns a bare one into a newline.


def _legal(value: object) -> str:
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", str(value))


def _data(values: Mapping[str, Any]) -> str:
    known = ((name, values.get(name)) for name in _ATTRIBUTES)
    return "".join(
        f'<data key="{name}">{escape(_legal(value), _KEPT_RETURN)}</data>'
        for name, value in known
        if value is not None and value == value
    )


def write_graphml(nodes: Iterable[Node], edges: Iterable[Edge], out: BinaryIO, *, directed: bool) -> None:
    def lines() -> Iterable[str]:
        yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        for name, (owner, kind) in _ATTRIBUTES.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
        yield f'<graph edgedefault="{"directed" if directed else "undirected"}">'
        for node, values in nodes:
            yield f"<node id={quoteattr(_legal(node))}>{_data(values)}</node>"
        for source, target, values in edges:
            ends = f"source={quoteattr(_legal(source))} target={quoteattr(_legal(target))}"
            yield f"<edge {ends}>{_data(values)}</edge>"
        yield "</graph>\n</graphml>"

    out.writelines(f"{line}\n".encode() for line in lines())
