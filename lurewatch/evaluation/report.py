"""The results as a report: the paper's four questions, then our own, then what the paper found."""

from typing import Any

from lurewatch.evaluation import beyond
from lurewatch.evaluation.figures import MAIN, NAMES, NONE, cell, series_of, table_of
from lurewatch.reports import Bars, Lines, Report, Section, Table
from models.evaluation.measures import summarise

Results = dict[str, Any]

_ABLATIONS = {
    "horfbot-staged": "Three stages, as in the paper, in place of joint training",
    "horfbot-no-ho": "Node sampling in place of the homophily augmentor",
    "horfbot-no-cl": "No contrastive learning",
    "horfbot-no-am": "No alignment: a member reads only its own features",
    "horfbot-no-rf": "One member in place of the forest",
}
PAPER = Section(
    "What the paper reports",
    [
        "Not measured here. These are the figures that Fan, Wang, Han and Lin give in their text. They are"
        " for the authors' own features and code, so they do not compare with the figures above.",
        Table(
            ["Data set", "Finding", "Figure"],
            [
                ["Cresci-15", "Homophily", "0.99"],
                ["Cresci-15", "Accuracy of most methods, and of every ablation", "over 95%"],
                ["TwiBot-20", "HORFBot's accuracy over the best baseline's", "+0.49 points"],
                ["TwiBot-22", "HORFBot's accuracy over the best baseline's", "+2.07 points"],
                ["TwiBot-22", "HORFBot's gain over SGBot, and over LOBO", "4.5%, 3.7%"],
                ["TwiBot-22", "HORFBot's accuracy", "81.99%"],
                ["TwiBot-22", "HORFBot's recall", "60.53%"],
                ["Cresci-15, TwiBot-20, TwiBot-22", "Members chosen; accuracy levels off by 10", "11, 8, 10"],
            ],
            text_columns=2,
        ),
    ],
    apart=True,
)


def report_of(results: Results, *, on_page: bool) -> Report:
    dataset, protocol = results["dataset"], results["protocol"]
    compared = {name: found for name, found in results["models"].items() if name not in _ABLATIONS}
    sections = [
        _homophily(results),
        _comparison(compared),
        _ablations(results["models"]),
        _members(results),
        *beyond.sections(results, compared or results["models"]),
        _not_run(results["not_run"]),
        PAPER if on_page else None,
    ]
    facts = {name.capitalize(): f"{dataset[name]:,}" for name in ("accounts", "bots", "humans", "links")}
    return Report(
        f"Bot detectors on {dataset['name']}",
        _method(protocol),
        [section for section in sections if section],
        facts | {"Runs": str(protocol["runs"])},
    )


def _method(protocol: Results) -> str:
    folds = protocol["folds"]
    return (
        (f"Stratified {folds}-fold cross-validation, pooled," if folds else "A stratified 10/10/80 split")
        + f" in each run, from seed {protocol['seed']}: {protocol['train']:,} accounts train,"
        f" {protocol['validation']:,} validate and {protocol['test']:,} test"
        + (" in the first fold." if folds else ".")
        + f" Validation picks one of each model's {protocol['trials']} settings by AUC, and its cut by F1."
        + (" Figures are the mean ± the standard deviation over runs." if protocol["runs"] > 1 else "")
        + (f" The features include embeddings from {protocol['encoder']}." if protocol["encoder"] else "")
    )


def _homophily(results: Results) -> Section:
    title, dataset = "Homophily (RQ1)", results["dataset"]
    if not results["homophily"]:
        lack = "No link joins two labelled accounts" if dataset["links"] else "The set has no graph"
        return Section(title, [f"{lack}, so there is no homophily to measure."])
    chance = dataset["bots"] / (dataset["bots"] + dataset["humans"])
    rows = [
        [name, f"{found['links']:,}"]
        + [NONE if found[part] is None else f"{found[part]:.3f}" for part in ("bots", "humans", "score")]
        for name, found in results["homophily"].items()
    ]
    method = (
        "The share of each class's neighbours that are of that class, over all links between labelled"
        f" accounts. Chance gives {chance:.3f} for bots and {1 - chance:.3f} for humans. The score adds"
        " up what exceeds chance (Lim et al., 2021), and is 1 when the classes never meet."
    )
    return Section(title, [method, Table(["Relation", "Links", "Bots", "Humans", "Score"], rows)])


def _comparison(models: Results) -> Section | None:
    if not models:
        return None
    ranked = dict(sorted(models.items(), key=lambda item: -item[1]["auc"]))
    plots = [
        Bars(NAMES[measure], NAMES[measure], list(ranked), [series_of("", list(ranked.values()), measure)])
        for measure in ("f1", "auc")
    ]
    return Section("Comparison (RQ2)", [table_of(ranked, (*MAIN, "accuracy_at_half", "f1_at_half")), *plots])


def _ablations(models: Results) -> Section | None:
    variants = [name for name in _ABLATIONS if name in models]
    if not variants:
        return None
    title, whole = "Ablations and staged training (RQ3)", models.get("horfbot")
    table = table_of({name: models[name] for name in ("horfbot", *variants) if name in models}, MAIN)
    if not whole:
        return Section(title, [table])
    rows = [
        [name, _ABLATIONS[name], *(cell(_change(models[name], whole), each, "+") for each in ("f1", "auc"))]
        for name in variants
    ]
    caption = "Change from horfbot, run by run on the same splits"
    return Section(title, [table, Table(["Model", "What differs", "F1", "AUC"], rows, caption, 2)])


def _change(variant: Results, whole: Results) -> Results:
    runs = range(len(whole["runs"]["auc"]))
    return summarise(
        [{each: variant["runs"][each][run] - whole["runs"][each][run] for each in MAIN} for run in runs]
    )


def _members(results: Results) -> Section | None:
    if not (sizes := results.get("members")):
        return None
    method = (
        f"Each run trains one forest of {len(sizes)} members. A smaller forest is a subset of them, with its"
        " own cut, and a size's figure is the mean over disjoint subsets."
    )
    plots = [
        Lines(NAMES[each], "Members", NAMES[each], [series_of("", list(sizes.values()), each)], list(sizes))
        for each in ("accuracy", "auc")
    ]
    shown = {size: sizes[size] for size in ("1", "2", "4", "6", "8", "10", "12", "16")}
    return Section("Number of members (RQ4)", [method, table_of(shown, MAIN, of="Members"), *plots])


def _not_run(reasons: dict[str, str]) -> Section | None:
    return Section("Not run", [f"{name}: {reason}" for name, reason in reasons.items()]) if reasons else None
