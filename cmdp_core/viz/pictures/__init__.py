"""Panels that several topics draw."""
