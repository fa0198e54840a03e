"""Refit the shipped weights: `python -m models.text.fit DATA_FOLDER`."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from models.text.goemotions import Comments, read_split
from models.text.scoring import LENGTH_DAMPING
from models.text.tokens import keys_of, tokenise
from models.text.vocabulary import Vocabulary
from models.text.weights import FEELINGS, SHIPPED, Weights

# Chosen on the dev split.
MIN_COMMENTS = 3
INVERSE_PENALTY = 3.0


def frequent_terms(texts: Sequence[str]) -> list[str]:
    """The words and emoji that enough comments use, with one spelling for each key."""
    pattern = re.compile(r"[a-z]+(?:'[a-z]+)*|[\u2300-\U0001faff]")
    uses = Counter(term for text in texts for term in set(pattern.findall(text.lower().replace("’", "'"))))
    terms = sorted(term for term, count in uses.items() if count >= MIN_COMMENTS)
    return [term for key, term in dict(zip(keys_of(terms).tolist(), terms, strict=True)).items() if key]


def design_matrix(texts: Sequence[str], vocabulary: Vocabulary) -> sparse.csr_array:
    """Each text's features, in the order of `Weights` less the bias; then those of its negated tokens."""
    categories = vocabulary.categories
    shares = 1 / np.sqrt(np.repeat(categories.lengths, categories.lengths))
    features_of_row = sparse.hstack(
        [
            sparse.csr_array(np.outer(vocabulary.valences, [1, -1]).clip(min=0)),
            sparse.csr_array((shares, categories.values, categories.offsets)),
            sparse.eye_array(len(vocabulary), format="csc")[:, vocabulary.fitted_rows],
        ]
    )
    tokens = tokenise(texts)
    rows, negated = vocabulary.look_up(tokens)
    lengths = np.diff(tokens.offsets)
    scale = np.repeat(1 / np.sqrt(lengths + LENGTH_DAMPING), lengths)
    shape = (len(texts), len(vocabulary))
    uses = [sparse.csr_array((weight, rows, tokens.offsets), shape) for weight in (scale, scale * negated)]
    return sparse.hstack([use @ features_of_row for use in uses], format="csr")


def fit(comments: Comments) -> Weights:
    """Fit one logistic regression a feeling."""
    terms = frequent_terms(comments.texts)
    vocabulary = Vocabulary.build(terms)
    lexical = [
        "bias",
        "vader:positive",
        "vader:negative",
        *(f"empath:{n}" for n in vocabulary.category_names),
    ]
    features = [f"<{name}>" for name in lexical] + terms
    # Each comment appears as a yes and as a no, so that a neutral one can weigh half on each side.
    design = design_matrix(comments.texts, vocabulary)
    doubled = sparse.vstack([design, design], format="csr")
    answers = np.repeat([1, 0], len(comments.texts))
    values = np.zeros((len(features), 2, len(FEELINGS)), np.float32)
    for column, feeling in enumerate(FEELINGS):
        weight = np.concatenate([comments.labels[:, column], 1 - comments.labels[:, column]])
        used = weight > 0
        # Without a bias, a post that has no known word has a sentiment of exactly 0.
        model = LogisticRegression(
            C=INVERSE_PENALTY, fit_intercept=feeling != "sentiment", solver="newton-cg"
        )
        model.set_params(tol=1e-6).fit(doubled[used], answers[used], sample_weight=weight[used])
        values[0, 0, column] = model.intercept_[0]
        values[1:, :, column] = model.coef_.reshape(2, -1).T
    return Weights(features, values)


def main() -> None:
    parser = argparse.ArgumentParser(description="Refit the weights of sentiment and emotion on GoEmotions.")
    parser.add_argument("data", type=Path, help="the folder that holds text/goemotions")
    parser.add_argument("--output", type=Path, default=SHIPPED, help="default: the shipped weights")
    arguments = parser.parse_args()
    try:
        comments = read_split(arguments.data / "text" / "goemotions", "train")
    except OSError as error:
        parser.error(f"cannot read GoEmotions: {error}")
    weights = fit(comments)
    weights.save(arguments.output)
    print(f"Wrote the weights of {len(weights.terms):,} terms to {arguments.output}")


if __name__ == "__main__":
    main()
