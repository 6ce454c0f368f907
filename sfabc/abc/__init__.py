"""Approximate Bayesian computation: training regions, regression summaries, chains and checks."""
