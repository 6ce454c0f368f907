"""Intervals and convergence diagnostics for draws of shape (chain, draw)."""

import numpy as np
from numpy.typing import NDArray

from sfabc.result import Estimate

MIN_ESS = 400
MAX_RHAT = 1.02


def summarise(draws: NDArray[np.float64]) -> Estimate:
    """The median and the shortest interval that holds 95% of the draws."""
    ordered = np.sort(draws, axis=None)
    size = len(ordered)
    inside = min(int(np.ceil(0.95 * size)), size - 1)
    # The very shortest window is short by luck. Smoothing the widths picks the place and leaves the luck out.
    widths = ordered[inside:] - ordered[: size - inside]
    reach = len(widths) // 8
    smooth = np.convolve(np.pad(widths, reach, mode="edge"), np.ones(2 * reach + 1), mode="valid")
    start = int(np.argmin(smooth))
    median = (ordered[(size - 1) // 2] + ordered[size // 2]) / 2
    return Estimate(float(median), float(ordered[start]), float(ordered[start + inside]))


def convergence(draws: NDArray[np.float64]) -> tuple[float, float]:
    """Effective sample size and R-hat, from half-chains, with Geyer's initial monotone sequence."""
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, length : 2 * length]])
    means = halves.mean(axis=1)
    padded = 1 << (2 * length - 1).bit_length()
    power = (np.abs(np.fft.rfft(halves - means[:, None], padded)) ** 2).mean(axis=0)
    autocovariance = np.fft.irfft(power, padded)[:length] / length
    within = autocovariance[0] * length / (length - 1)
    if np.ptp(halves, axis=1).max() == 0:
        return 0.0, np.inf
    total = autocovariance[0] + means.var(ddof=1)
    correlation = 1 - (within - autocovariance) / total
    pairs = correlation[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.maximum(np.minimum.accumulate(pairs), 0).sum() - 1
    return float(halves.size / max(time, 1.0)), float(np.sqrt(total / within))
