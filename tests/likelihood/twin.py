"""Likelihoods the slow way, from the textbook."""

import functools

import numpy as np
from scipy import linalg, special, stats


def rate_matrix(family, kappa, pi):
    pi = np.asarray(pi)
    matrix = np.zeros((4, 4))
    for i in range(4):
        for j in range(4):
            if abs(i - j) == 2:  # a transition
                matrix[i, j] = pi[j] * (1 + (kappa - 1) / 2 / (pi[i] + pi[j]) if family == "F84" else kappa)
            elif i != j:
                matrix[i, j] = pi[j]
    matrix -= np.diag(matrix.sum(axis=1))
    return matrix / -(pi @ np.diag(matrix))


def log_likelihood(bases, parent, length, substitution, kappa, shape):
    """A rate matrix, its exponential, and pruning in logarithms."""
    family, _, gamma = substitution.partition("+")
    seen = np.bincount(bases[bases < 4], minlength=4) + 1
    pi = np.full(4, 0.25) if family in ("JC69", "K80") else seen / seen.sum()
    matrix = rate_matrix(family, kappa, pi)
    rates = stats.gamma.ppf([1 / 8, 3 / 8, 5 / 8, 7 / 8], shape) if gamma else np.ones(1)
    by_rate = []
    for rate in rates / rates.mean():
        partial = np.zeros((len(parent), bases.shape[1], 4))
        partial[: len(bases)] = np.where((bases[..., None] == np.arange(4)) | (bases[..., None] > 3), 0, -np.inf)
        for node in range(len(parent) - 1):
            step = np.log(np.maximum(linalg.expm(matrix * rate * length[node]), 1e-300))
            partial[parent[node]] += np.logaddexp.reduce(step + partial[node][:, None, :], axis=2)
        by_rate.append(special.logsumexp(partial[-1] + np.log(pi), axis=1))
    return (special.logsumexp(by_rate, axis=0) - np.log(len(rates))).sum()


def infinite_sites(bases, theta):
    """The likelihood of theta per locus, up to a factor, by recursion on the latest event in the genealogy."""

    @functools.cache
    def chance(rows):
        n, total = len(rows), 0
        if n == 1:
            return 1
        for i, row in enumerate(rows):
            others = rows[:i] + rows[i + 1 :]
            total = total + (others.count(row) * chance(others) if row in others else 0)
            for site in range(len(row)):
                if all(other[site] != row[site] for other in others):
                    total = total + theta * chance(tuple(sorted(r[:site] + r[site + 1 :] for r in rows)))
        return total / (n * (n - 1 + theta))

    return chance(tuple(sorted(map(bytes, np.ascontiguousarray(bases[:, np.ptp(bases, axis=0) > 0])))))
