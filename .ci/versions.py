"""What CI reads from the bounds in pyproject.toml, so that each is written once.

python .ci/versions.py lowest          a pin for each lower bound, and an Intel Mac's caps
python .ci/versions.py numba           each series of numba above the lowest, such as 0.62
python .ci/versions.py check-newest    fail if a cap admits more than is installed here
"""

import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parent.parent
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


def requirements(machine: dict[str, str] | None = None) -> list[Requirement]:
    """Those of the package and of its extras, by default on this machine."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    everything = (Requirement(line) for group in groups for line in group)
    return [each for each in everything if each.marker is None or each.marker.evaluate(machine)]


def bounds(operator: str) -> dict[str, Version]:
    return {
        each.name: Version(bound.version)
        for each in requirements()
        for bound in each.specifier
        if bound.operator == operator
    }


def lowest() -> list[str]:
    pins = [f"{name}=={low}" for name, low in bounds(">=").items()]
    return pins + [
        f"{each.name}{each.specifier}" for each in requirements(INTEL_MAC) if each.marker
    ]


def numba_series() -> list[str]:
    low, cap = bounds(">=")["numba"], bounds("<")["numba"]
    return [f"{low.major}.{minor}" for minor in range(low.minor + 1, cap.minor)]


def loose_caps(installed: Callable[[str], str]) -> Iterator[str]:
    """Under ``<8`` the installed version must be 7.x, and under ``<0.69`` it must be 0.68.x."""
    for name, cap in bounds("<").items():
        *start, last = cap.release
        if Version(installed(name)).release[: len(cap.release)] != (*start, last - 1):
            yield f"{name}<{cap} admits a series that is not run: this is {installed(name)}."


def unknown_plotly_js() -> Iterator[str]:
    from plotly.offline import get_plotlyjs_version

    script = (ROOT / "cmdp_core/viz/player/plotting.js").read_text(encoding="utf-8")
    (known,) = re.findall("const KNOWN_PLOTLY = (.*)", script)
    if f'"{get_plotlyjs_version()}"' not in known:
        yield f"plotly.js {get_plotlyjs_version()} is not in KNOWN_PLOTLY, so it draws slowly."


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["lowest"]:
            print(*lowest(), sep="\n")
        case ["numba"]:
            print(*numba_series(), sep="\n")
        case ["check-newest"]:
            for notice in unknown_plotly_js():  # that costs only speed
                print(notice)
            if faults := list(loose_caps(metadata.version)):
                sys.exit("\n".join([*faults, "See docs/versions.md."]))
        case _:
            sys.exit(__doc__)
