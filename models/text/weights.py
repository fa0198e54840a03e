"""The fitted weights of sentiment and emotion, and the file that holds them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.text.vocabulary import Vocabulary

EMOTIONS = ("anger", "fear", "joy", "sadness", "disgust")
FEELINGS = ("sentiment", *EMOTIONS)
SHIPPED = Path(__file__).with_name("weights.tsv")

_PER_UNIT = 100
_HEADER = f"""\
# Written by `python -m models.text.fit`. Weights are hundredths of a logit.
# Fitted on GoEmotions (Demszky, Movshovitz-Attias, Ko, Cowen, Nemade and Ravi, ACL 2020; Google Research),
# used under CC BY 4.0: https://creativecommons.org/licenses/by/4.0/
# The terms are those of its Reddit comments, and some are offensive.
# Columns: feature, then {", ".join(FEELINGS)}; then what negation adds to each.
"""


@dataclass(frozen=True, slots=True)
class Weights:
    """Rows are the bias, VADER's positive and negative valence, Empath's categories, then single terms."""

    features: list[str]  # All but the terms are in angle brackets.
    values: np.ndarray  # float32 [features, plain or added by negation, FEELINGS]

    @classmethod
    def load(cls, path: Path) -> "Weights":
        lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
        values = np.loadtxt(lines, np.int16, delimiter="\t", usecols=range(1, 1 + 2 * len(FEELINGS)))
        features = [line.partition("\t")[0] for line in lines]
        return cls(features, values.reshape(len(lines), 2, -1) / np.float32(_PER_UNIT))

    def save(self, path: Path) -> None:
        rows = np.rint(self.values * _PER_UNIT).astype(int).reshape(len(self.features), -1)
        lines = ("\t".join([name, *map(str, row)]) for name, row in zip(self.features, rows, strict=True))
        path.write_text(_HEADER + "\n".join(lines) + "\n", encoding="utf-8")

    @property
    def bias(self) -> np.ndarray:
        return self.values[0, 0]

    @property
    def terms(self) -> list[str]:
        return [name for name in self.features if name[0] != "<"]

    def by_row(self, vocabulary: Vocabulary) -> np.ndarray:
        """Fold all that is known of each term into float32 [vocabulary, plain or negated, FEELINGS]."""
        _, (positive, negative), by_category, by_term = np.split(
            self.values, [1, 3, 3 + len(vocabulary.category_names)]
        )
        valences = vocabulary.valences[:, None, None]
        total = valences.clip(min=0) * positive - valences.clip(max=0) * negative
        categories = vocabulary.categories
        topical = categories.lengths > 0
        sums = np.add.reduceat(by_category[categories.values], categories.offsets[:-1][topical])
        total[topical] += sums / np.sqrt(categories.lengths[topical])[:, None, None]
        total[vocabulary.fitted_rows] += by_term
        total[:, 1] += total[:, 0]
        return total
