"""Imports point one way. Those inside a function, or for types alone, count too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = [
    ("cmdp_core.compiling", "cmdp_core.numerics"),
    ("cmdp_core.inputs",),
    ("cmdp_core.runs",),
    ("cmdp_core.contextual", "cmdp_core.adversarial"),
    ("cmdp_core.listings",),
    ("cmdp_core.studies",),
    ("cmdp_core.viz",),
    ("cmdp_core.lookup",),
    ("cmdp_lab",),
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}
FILES = {
    ".".join(path.relative_to(home).with_suffix("").parts).removesuffix(".__init__"): path
    for home, package in [(ROOT, "cmdp_core"), (ROOT / "app", "cmdp_lab")]
    for path in (home / package).rglob("*.py")
}


def imports_of(module):
    path = FILES[module]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield name if name in FILES else source


IMPORTS = {module: set(imports_of(module)) for module in FILES}
EDGES = [(module, other) for module in FILES for other in sorted(IMPORTS[module])]


def part_of(module):
    return "cmdp_lab" if module.startswith("cmdp_lab") else ".".join(module.split(".")[:2])


def test_every_part_has_a_layer():
    assert set(map(part_of, FILES)) == {"cmdp_core", *LEVEL}


def test_only_the_lookup_of_a_key_points_up():
    level = LEVEL | {"cmdp_core": LEVEL["cmdp_lab"]}  # ``cc`` gives every layer, so it is the top
    ours = [(module, other) for module, other in EDGES if other in FILES]
    upward = {(a, b) for a, b in ours if level[part_of(a)] < level[part_of(b)]}
    assert upward == {("cmdp_core.lookup", f"cmdp_lab.{name}") for name in ("claims", "pages")}


def test_neither_paper_imports_the_other():
    papers = {"cmdp_core.contextual", "cmdp_core.adversarial"}
    assert not [edge for edge in EDGES if set(map(part_of, edge)) == papers]


def test_the_core_imports_no_streamlit():
    hosts = [module for module, other in EDGES if other.partition(".")[0] == "streamlit"]
    assert not [module for module in hosts if module.startswith("cmdp_core")]


def test_no_files_import_each_other_in_a_circle():
    TopologicalSorter(IMPORTS).prepare()  # its error names the circle
