import numpy as np

from sfabc.likelihood._sampler import COLUMNS
from sfabc.running import Workers
from tests import kuhner_truth

RUN = {"seed": 1, "workers": Workers()}


def kuhner(seed, **design):
    return kuhner_truth.dataset(seed, **design).counts()


def codes(result):
    return [notice.code for notice in result.warnings]


def columns(draws):
    return dict(zip(COLUMNS, np.transpose(draws), strict=True))
