"""The claims of both papers, each tested by an experiment whenever it is asked for."""

from collections.abc import Iterable

from cmdp_core.inputs import validation
from cmdp_core.studies.checks.check import Check
from cmdp_lab.claims.registry import CHECKS

# Each module enters its checks in CHECKS, so this is their order.
# isort: off
from cmdp_lab.claims import newton, sets, glorl, lower_bound  # noqa: F401
from cmdp_lab.claims import linear_mdps, resampling, linexp3  # noqa: F401


def load(key: str) -> Check:
    return CHECKS[validation.choice("key", key, CHECKS)]


def select(keys: Iterable[str] = (), *, long: bool = False) -> list[Check]:
    """The named checks; or all, the ``long`` ones only if asked."""
    named = [load(key) for key in ([keys] if isinstance(keys, str) else keys)]
    return named or [check for check in CHECKS.values() if long or not check.long]
