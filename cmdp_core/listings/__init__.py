"""The algorithms in plain NumPy, to read beside their papers, and to copy or subclass.

Start with ``ons.py``, then ``glorl.py``. The learners are classes for ``cmdp_core.simulate``.
The rest of the library holds the same algorithms compiled, and tests keep the two equal.
"""

from cmdp_core.listings.conversion import Conversion, OnlineGradientDescent
from cmdp_core.listings.glorl import GLORL
from cmdp_core.listings.ons import ONS, RewardSet
from cmdp_core.listings.tight import TightGLORL, TightONS, TightRewardSet

__all__ = [
    "GLORL",
    "ONS",
    "Conversion",
    "OnlineGradientDescent",
    "RewardSet",
    "TightGLORL",
    "TightONS",
    "TightRewardSet",
]
