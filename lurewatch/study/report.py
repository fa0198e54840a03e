"""The study's results as a report."""

import math
from typing import Any

from lurewatch.reports import Bars, Report, Section, Series, Table
from lurewatch.reports.parts import Block
from lurewatch.study import portraits
from lurewatch.study.names import CLASSIFIERS, FEATURE_SETS, MEASURES, score_table, spoken
from lurewatch.study.paper import QUOTED
from lurewatch.study.predicting import LEAST

_TASKS = {"three_classes": "Three classes", "two_classes": "Trapped against inactive"}
_METHODS = {"mutual_information": "bits", "correlation": "mean |r| with the classes"}
_TOP = 10


def report_of(results: dict[str, Any], *, on_page: bool) -> Report:
    parts = {
        **{task: _scores(title, results[task]) for task, title in _TASKS.items()},
        "rankings": _rankings(results),
        "topics": portraits.topics(results["topics"]),
        **{
            kind: portraits.distributions(kind, results[kind])
            for kind in ("spam_signals", "emotions", "traits")
        },
        "fates": portraits.fates(results["fates"], results["source"]),
    }
    sections = []
    for name, section in parts.items():
        sections.append(section)
        if on_page and name in QUOTED and len(section.blocks) > 1:  # A lone block says why it was skipped.
            sections.append(QUOTED[name])
    simulated = results["simulated"]
    return Report(
        "Who falls for bots" + " (simulated)" * simulated,
        "The study of Fazil and Abulaish, on the people who met a known bot. The active followed it first,"
        " the reactive followed it back, and the inactive ignored it. The first two are the trapped."
        + " This data is simulated, so the results describe the simulator and no real people."
        * simulated,
        [*sections, _method(results)],
        {spoken(name): f"{count:,}" for name, count in results["counts"].items()}
        | {"Data": f"Simulated {results['source']}" if simulated else f"A {results['source']}"},
    )


def _scores(title: str, found: dict[str, Any]) -> Section:
    if "skipped" in found:
        return Section(title, [found["skipped"]])
    scores, chance, size = found["scores"], found["commonest_class"]["tpr"], sum(found["sample"].values())
    sample = ", ".join(f"{count:,} {name}" for name, count in found["sample"].items())
    noise = 1.96 * math.sqrt(chance * (1 - chance) / size)
    blocks: list[Block] = [
        f"10-fold cross-validation on a sample in the paper's proportions: {sample}. Always naming the"
        f" commonest class gives a TPR and an FPR of {chance:.3f}. Chance alone moves a TPR by up to about"
        f" {noise:.3f}, so read nothing into smaller differences.",
        score_table(
            {
                name: [own[c][measure] for c in CLASSIFIERS for measure in MEASURES]
                for name, own in scores.items()
            }
        ),
        *(f"Not run: {FEATURE_SETS[name]}, because {reason}." for name, reason in found["left_out"].items()),
    ]

    def bars(title: str, label: str, names: list[str], base: dict[str, float]) -> None:
        series = [
            Series(shown, [scores[name][c]["f_score"] - base.get(c, 0) for name in names], colour=3 + at)
            for at, (c, shown) in enumerate(CLASSIFIERS.items())
        ]
        blocks.append(Bars(title, label, [FEATURE_SETS[name] for name in names], series))

    ablated = [name for name in scores if name.startswith("without_")]
    bars("Feature sets compared", "F-score", [name for name in scores if name not in ablated], {})
    if ablated:
        whole = {c: scores["paper"][c]["f_score"] for c in CLASSIFIERS}
        bars("Leaving a group out", "change in F-score (left: the group helped)", ablated, whole)
    return Section(title, blocks)


def _rankings(results: dict[str, Any]) -> Section:
    title = "Features ranked"
    task = next((task for task in _TASKS if "skipped" not in results[task]), None)
    if task is None:
        return Section(title, ["This needs the sample of one of the two parts above."])
    ranked = {
        method: [entry for entry in entries[:_TOP] if entry["score"] > 0]
        for method, entries in results[task]["rankings"].items()
    }
    rows = []
    for rank in range(max(map(len, ranked.values()))):
        cells = [
            f"{own[rank]['feature']} ({own[rank]['score']:.3f})" if rank < len(own) else ""
            for own in ranked.values()
        ]
        rows.append((str(rank + 1), *cells))
    blocks: list[Block] = [
        f"The paper's features, on the sample for {_TASKS[task].lower()}. A feature is listed by mutual"
        " information only if some cut in it says more than chance would."
    ]
    if rows:
        blocks.append(Table(("Rank", "By mutual information", "By correlation"), rows, text_columns=3))
    for method, own in ranked.items():
        series = [Series(method, [entry["score"] for entry in own])]
        if own:
            blocks.append(Bars(spoken(method), _METHODS[method], [entry["feature"] for entry in own], series))
    return Section(title, blocks)


def _method(results: dict[str, Any]) -> Section:
    total, described = sum(results["counts"].values()), results["described"]
    notes = [
        "Features are as they stood before the first contact that gave the class. Posts and follows removed"
        " since cannot be rebuilt, and a profile's wording is the newest."
        if results["source"] == "run"
        else "The features are the table's. If they come from after the contact, as in `export features`,"
        " the follow leaks into its own prediction and the scores are too high. Those of `export targets`"
        " come from before it.",
        "The classes are sampled alike from each tenth of the contacts, in order of time, so that a longer"
        " history does not give a class away. The row for the time of contact alone shows what is left. It"
        " can beat chance, since bots follow in bursts. No other row is given that time, but an active"
        " person was online just then, which features of recent activity can see."
        if results["matched_on_time"]
        else "Not every row has a `contact_at`, so the classes may differ in how long a history they have.",
        "TPR, FPR, precision and F-score take each class against the rest, and are averaged by class size.",
        "The baseline after Wald et al. has open word lists in place of LIWC, word proxies for personality,"
        " and no Klout score. Topics, entities, emotions and traits are proxies too, where the paper used"
        " IBM's services.",
        f"No account is named, and no class of fewer than {LEAST} people is described.",
    ]
    if described < total:
        notes.append(f"Topics and distributions come from a random {described:,} of the {total:,} people.")
    if described and results["missing_features"]:
        notes.append(
            f"Features of the paper that are known for nobody: {', '.join(results['missing_features'])}."
        )
    return Section("How to read this", notes)
