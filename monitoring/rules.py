"""What a rule is, and how a table of rules becomes a few reasons."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from monitoring.records import Norm

Features = Mapping[str, float]

MARGIN = 1.2
"""How many times past the norm a value must be. Any closer, and the two would read alike once rounded."""

MEDIAN_DISCOUNT = 0.6
"""Being unlike half of the population says less than being unlike nine in ten."""


@dataclass(frozen=True, slots=True)
class Limit:
    """An absolute threshold on one feature. An unknown feature never meets it."""

    feature: str
    threshold: float
    upwards: bool

    def met_by(self, features: Features) -> bool:
        value = features.get(self.feature)
        if value is None:
            return False
        return value >= self.threshold if self.upwards else value <= self.threshold


def at_least(feature: str, threshold: float) -> Limit:
    return Limit(feature, threshold, upwards=True)


def at_most(feature: str, threshold: float) -> Limit:
    return Limit(feature, threshold, upwards=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """One habit worth telling a moderator about."""

    topic: str
    """Rules on one topic say much the same, so only the strongest is given."""
    when: Limit
    """The absolute threshold. The same feature must also lie beyond the population's norm."""
    weight: float
    fact: Callable[[Features], str]
    """What the account did. It may read the features that `when` and `needs` name."""
    usual: Callable[[float], str] | None
    """What others do, given the percentile; it follows "9 in 10". None if the feature has no norm."""
    needs: tuple[Limit, ...] = ()
    """What else must hold, such as enough posts to judge by."""
    or_median: bool = False
    """For features on which over a tenth of accounts sit at the very end, leaving nothing beyond them."""
    abuse: bool = False
    """Whether it is harmful even from an account that declares itself automated."""


class Finding(NamedTuple):
    """A rule that fired. Most are never shown, so the wording waits until it is asked for."""

    rule: Rule
    strength: float
    crowd: str = ""
    bound: float = 0.0

    def reason(self, features: Features) -> str:
        fact = self.rule.fact(features)
        if self.crowd and self.rule.usual:
            return f"{fact}; {self.crowd} {self.rule.usual(self.bound)}"
        return fact


def find(rules: Iterable[Rule], features: Features, norms: Mapping[str, Norm]) -> list[Finding]:
    """Every rule that fires, strongest first; equals keep the table's order."""
    findings = [
        finding
        for rule in rules
        if rule.when.met_by(features) and (finding := _weigh(rule, features, norms)) is not None
    ]
    return sorted(findings, key=attrgetter("strength"), reverse=True)


def one_per_topic(findings: Iterable[Finding], limit: int) -> list[Finding]:
    """The first finding on each of the first `limit` topics."""
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.rule.topic, finding)
    return list(first.values())[:limit]


def _weigh(rule: Rule, features: Features, norms: Mapping[str, Norm]) -> Finding | None:
    for limit in rule.needs:
        if not limit.met_by(features):
            return None
    when = rule.when
    value = features[when.feature]
    smaller, larger = (when.threshold, value) if when.upwards else (value, when.threshold)
    # An extreme value adds up to half of the weight: enough to pass a like rule, not a far graver one.
    strength = rule.weight * (1.5 - 0.5 * smaller / larger) if larger > 0 else rule.weight
    norm = norms.get(when.feature)
    if norm is None:
        return Finding(rule, strength)
    tail = norm.high if when.upwards else norm.low
    if _beyond(value, tail, when.upwards):
        return Finding(rule, strength, "9 in 10", tail)
    if rule.or_median and _beyond(value, norm.median, when.upwards):
        return Finding(rule, strength * MEDIAN_DISCOUNT, "half or more", norm.median)
    return None


def _beyond(value: float, bound: float, upwards: bool) -> bool:
    return value > bound * MARGIN if upwards else 0 <= value * MARGIN < bound
