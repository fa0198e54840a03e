"""The memory of a made-up graph with 20 follows and 10 posts an account, and a restart from it."""

import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import typer

from benchmarks.measuring import lurewatch_command, measure
from graphstore import snapshot
from streams.keeping.state import StateFolder

_START, _DAYS, _FOLLOWS, _POSTS, _WORDS = 1_767_571_200, 7, 20, 10, 14
_OWNERS = {  # The first pattern that an array's name matches.
    r"\.(accounts|lists)\.": "account",
    r"^store\.follow": "follow",
    r"^store\.posts\.(bodies|mentions)": "post on disk",
    r"^store\.posts": "post",
    r"^store\.seen|^campaigning": "event",
    "": "account",
}


def write(accounts: int, out: Path) -> None:
    """Uniformly random follows, and posts of about 100 characters."""
    generator = np.random.default_rng(0)
    words = ["".join(letters) for letters in generator.choice(list("abcdeilmnorstu"), (5000, 6)).tolist()]
    with out.open("w") as file:
        for n, (followers, following) in enumerate(generator.integers(50, 900, (accounts, 2)).tolist()):
            counts = f'"followers":{followers},"following":{following},"posts":3000,"created_at":1500000000'
            file.write(f'{{"type":"profile","at":{_START},"account":"a{n}","handle":"user{n}",{counts}}}\n')
        rounds = _FOLLOWS + _POSTS
        for turn in range(rounds):
            for n, (one, other) in enumerate(generator.integers(accounts, size=(accounts, 2)).tolist()):
                at = _START + (turn * accounts + n) * _DAYS * 86_400 // (rounds * accounts)
                if n % rounds < _FOLLOWS:
                    rest = f'"type":"follow","target":"a{other}"'
                else:
                    text = " ".join(words[(other + n * place) % len(words)] for place in range(_WORDS))
                    rest = f'"type":"post","id":"p{turn}-{n}","lang":"en","text":"{text}"'
                file.write(f'{{{rest},"at":{at},"account":"a{one}"}}\n')


def bytes_each(checkpoint: Path, accounts: int) -> dict[str, float]:
    """Each array is charged to what it grows with."""
    counts = {"follow": _FOLLOWS * accounts, "post": _POSTS * accounts, "account": accounts}
    counts |= {"event": sum(counts.values()), "post on disk": counts["post"]}
    sizes = Counter[str]()
    for name, size in snapshot.sizes(checkpoint).items():
        sizes[next(owner for pattern, owner in _OWNERS.items() if re.search(pattern, name))] += size
    return {owner: size / counts[owner] for owner, size in sizes.items()}


def main(accounts: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        recording, state, more = Path(name) / "events.jsonl", Path(name) / "state", Path(name) / "more.jsonl"
        write(accounts, recording)
        more.write_text(f'{{"type":"follow","at":{_START + _DAYS * 86_400},"account":"a0","target":"a1"}}\n')
        _, empty = measure(lurewatch_command("replay", more))
        seconds, peak = measure(lurewatch_command("replay", recording, "--state", state))
        print(f"Replayed in {seconds:.0f} s and {peak / 1e9:.2f} GB; one event takes {empty / 1e9:.2f} GB")
        each = bytes_each(StateFolder(state).checkpoints()[0], accounts)
        print("Checkpoint bytes for each", ", ".join(f"{owner}: {size:.0f}" for owner, size in each.items()))
        again, peak = measure(lurewatch_command("replay", recording, "--state", state))
        print(
            f"The same command again: {again:.1f} s, {seconds / again:.0f} times as fast, {peak / 1e9:.2f} GB"
        )


if __name__ == "__main__":
    typer.run(main)
