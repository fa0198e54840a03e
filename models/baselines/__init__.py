"""The detectors that HORFBot is compared with. docs/reference/evaluation.md describes each."""

from models.baselines import neural, trees
from models.learning import Learner

BASELINES: dict[str, Learner] = {
    "sgbot": trees.sgbot,
    "lobo": trees.lobo,
    "gcn": neural.gcn,
    "sgc": neural.sgc,
    "gat": neural.gat,
    "botrgcn": neural.botrgcn,
    "rgt": neural.rgt,
    "linkx": neural.linkx,
    "h2gcn": neural.h2gcn,
    "boostinggnn": neural.boostinggnn,
    "boosting": trees.boosting,
    "roberta": neural.roberta,
}
