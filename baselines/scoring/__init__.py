"""Turning class probabilities into scores, result files and figures."""
