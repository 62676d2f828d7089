"""The bounds in pyproject.toml, and the script from which CI learns them."""

import runpy
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
SCRIPT = runpy.run_path(str(ROOT / ".ci" / "versions.py"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def admits(name, version, **machine):
    needs = [Requirement(line) for line in PROJECT["dependencies"]]
    here = [need for need in needs if not need.marker or need.marker.evaluate(machine)]
    return all(version in need.specifier for need in here if need.name == name)


def test_colabs_versions_are_allowed():
    pins = (ROOT / ".ci" / "colab.txt").read_text().splitlines()
    assert not [pin for pin in pins if pin[0] != "#" and not admits(*pin.split("=="))]


@pytest.mark.parametrize(("processor", "goes_further"), [("x86_64", False), ("arm64", True)])
def test_an_intel_mac_is_kept_to_a_numba_with_wheels(processor, goes_further):
    mac = {"sys_platform": "darwin", "platform_machine": processor}
    assert admits("numba", "0.62.1", **mac)
    assert admits("numba", "0.63.0", **mac) == goes_further


def test_every_bound_is_of_a_kind_that_ci_reads():
    operators = {bound.operator for need in SCRIPT["requirements"]() for bound in need.specifier}
    assert operators == {">=", "<"}


def test_a_cap_above_the_installed_series_is_reported(monkeypatch):
    needs = [Requirement("a>=5,<8"), Requirement("b>=0.61.2,<0.69"), Requirement("c>=1")]
    monkeypatch.setitem(SCRIPT["bounds"].__globals__, "requirements", lambda: needs)

    def reported(**installed):
        return [fault[0] for fault in SCRIPT["loose_caps"](installed.get)]

    assert reported(a="7.0.1", b="0.68.1") == []
    assert reported(a="6.9", b="0.68.1") == ["a"]
    assert reported(a="7.3", b="0.67.0") == ["b"]
