"""Experiments of many runs. They return data, and ``viz`` draws it."""
