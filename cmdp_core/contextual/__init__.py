"""Contextual MDPs with generalised linear models, after Modi & Tewari (2019)."""
