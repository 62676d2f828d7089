"""CMDP Lab: GL-ORL (Modi & Tewari, 2019) and MDP-LinExp3 (Neu & Olkhovskaya, 2020).

The public names are listed in ``__init__.pyi``. Each is imported on first use, so a program
that only simulates never waits for the interface libraries.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
