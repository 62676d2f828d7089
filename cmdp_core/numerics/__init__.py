"""Numerical building blocks that know nothing of either paper."""
