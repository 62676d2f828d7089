"""Measure CMDP Lab's speed as ratios within one run: ``python -m benchmarks [PART ...]``."""

import argparse

from benchmarks import browser, interfaces, library
from benchmarks.results import HEADING
from cmdp_core.numerics.progress import Listener, listening

PARTS = {
    part.__name__: part
    for part in (
        *(
            library.glorl,
            library.bonus,
            library.ons,
            library.linexp3,
            library.scaling,
            library.threads,
        ),
        *(interfaces.interfaces, browser.start, browser.pages, browser.site, browser.launch),
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
chosen = parser.parse_args().parts or PARTS
if unknown := set(chosen) - set(PARTS):
    parser.error(f"there is no part named {', '.join(unknown)}")
print(HEADING)
with listening(Listener(on_fraction=lambda fraction: None)):
    for name in chosen:
        for result in PARTS[name]():
            print(result, flush=True)
