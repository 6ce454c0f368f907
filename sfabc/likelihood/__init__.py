"""The methods that need sequences: one genealogy sampler, and the estimates and the clock test built on it."""

from sfabc.likelihood.clock import clock_test
from sfabc.likelihood.dated import estimate
from sfabc.likelihood.theta import estimate_theta

__all__ = ["clock_test", "estimate", "estimate_theta"]
