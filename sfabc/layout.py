"""Which statistics are computed and what they are called: the Python side of csrc/statistics.h."""

import dataclasses
import functools
from collections.abc import Sequence
from itertools import product

import numpy as np

from sfabc._core import MAX_ERAS
from sfabc.arrays import Floats, Ints, Singles
from sfabc.design import Design

BINS = 10
_ALL_PAIRS = 5  # pools; with more, the spectrum set takes a choice of pairs
_ALL_DISTANCES = 40  # the same for least squares
_LAGS = 4


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    group: Ints  # by pool
    in_group: Floats
    pair: Ints  # rows of (earlier pool, later pool, class, lag)
    in_class: Floats
    era: Ints  # by pool
    views: int  # 0: the published statistics; 1: and the spectrum; 2: and the spectrum of distinct alleles

    @property
    def lags(self) -> int:
        return int(self.pair[:, 3].max(initial=-1)) + 1

    @property
    def eras(self) -> int:
        return int(self.era[-1]) + 1

    @functools.cached_property
    def blocks(self) -> dict[str, list[Sequence[object]]]:
        """Each family of statistics in the order of output, with the labels along its axes."""
        groups, classes = range(len(self.in_group)), range(len(self.in_class))
        families: dict[str, list[Sequence[object]]] = {
            "mean_within": [groups],
            "mean_between": [classes],
            "variance_within": [groups],
            "variance_between": [classes],
            "chi_squared": [groups],
            "category": [classes, range(1, 5)],
        }
        if self.views:
            families["sites"] = [range(2, 5)]
            families["kind"] = [("two", "more"), ("transition", "transversion", "deletion"), ("rare", "common")]
        for view in ("", "distinct_")[: self.views]:
            families |= {
                view + "drift": [classes, range(3), ("alleles", "sum")],
                view + "joint": [range(self.lags), range(BINS), range(BINS)],
                view + "pattern": [[format(mask, f"0{self.eras}b")[::-1] for mask in range(1 << self.eras)]],
                view + "stay": [(1, 2, 3, 4, 6, 10)],
                view + "private": [range(self.eras), range(BINS)],
                view + "steady": [range(BINS)],
            }
        return families

    @property
    def names(self) -> list[str]:
        return ["_".join(map(str, (name, *at))) for name, axes in self.blocks.items() for at in product(*axes)]

    def split(self, statistics: Singles) -> dict[str, Singles]:
        """Views of rows of statistics by family, each of shape (row, *axes)."""
        families, start = {}, 0
        for name, axes in self.blocks.items():
            shape = [len(axis) for axis in axes]
            stop = start + int(np.prod(shape))
            families[name] = statistics[:, start:stop].reshape(len(statistics), *shape)
            start = stop
        return families

    def feature_scale(self, count: int) -> Singles:
        """Factors that turn means over sites into sums, so that log(1 + x) suits every statistic."""
        scale = np.ones((1, count), np.float32)
        for name, values in self.split(scale).items():
            if name.endswith(("_within", "_between")):
                values[:] = 10 * (self.in_group if name.endswith("_within") else self.in_class)
        return scale[0]


def published_layout(design: Design, every_pair: bool = True) -> Layout:
    """Every pool and pair on its own. Pairs are in the order of equation 5: neighbours first."""
    pools = np.arange(design.pools)
    pairs = _pairs(design.pools, every_pair)
    return _layout(design, pools, pairs, np.arange(len(pairs)), np.zeros(len(pairs), int), 0)


def distance_layout(design: Design) -> Layout:
    """The distances of least squares."""
    return published_layout(design, design.pools <= _ALL_DISTANCES)


def spectrum_layout(design: Design, piecewise: bool = False) -> Layout:
    """With many pools, classes keep the statistics in the hundreds. `piecewise` keeps each interval apart."""
    pairs = _pairs(design.pools, design.pools <= _ALL_PAIRS)
    if design.pools <= 3:
        lag = np.arange(len(pairs))
    else:
        gaps = np.diff(design.pool_times[pairs])[:, 0]
        edges = np.geomspace(np.quantile(gaps, 0.15), gaps.max(), _LAGS + 1)[1:-1]
        lag = np.unique(np.searchsorted(edges, gaps), return_inverse=True)[1]
    group = np.arange(design.pools) if piecewise else _eras(design.pools)
    steps = np.diff(pairs)[:, 0]
    key = np.arange(len(pairs)) if design.pools <= _ALL_PAIRS else np.where(steps == 1, group[pairs[:, 1]], -steps)
    return _layout(design, group, pairs, np.unique(key, return_inverse=True)[1], lag, 2 if design.exact else 1)


def _eras(pools: int) -> Ints:
    return (np.arange(pools) * min(pools, MAX_ERAS) // pools).astype(np.int32)


def _pairs(pools: int, every_pair: bool) -> Ints:
    """All pairs, or about three a pool, at steps of 1, 2, 4 and so on."""
    steps = range(1, pools) if every_pair else sorted({1 << k for k in range((pools - 1).bit_length())} | {pools - 1})
    pairs = [(a, a + step) for step in steps for a in range(0, pools - step, 1 if every_pair else max(step // 2, 1))]
    return np.array(pairs, np.int32).reshape(-1, 2)


def _layout(design: Design, group: Ints, pairs: Ints, classes: Ints, lags: Ints, views: int) -> Layout:
    if design.depth is None:
        in_pool, in_pair = np.full(design.pools, design.sites), np.full(len(pairs), design.sites)
    else:
        covered = np.ascontiguousarray(design.depth.T > 0)
        in_pool = np.count_nonzero(covered, axis=1)
        in_pair = np.array([np.count_nonzero(covered[a] & covered[b]) for a, b in pairs], int)
    pair = np.column_stack([pairs, classes, lags]).astype(np.int32)
    in_group, in_class = np.bincount(group, in_pool).astype(float), np.bincount(classes, in_pair).astype(float)
    return Layout(group, in_group, pair, in_class, _eras(design.pools), views)
