import base64
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import plotly.graph_objects as go
import pytest
from sampler import SAMPLER

import cmdp_core as cc
from cmdp_core.viz import draw, palette, shapes
from cmdp_core.viz.panel import Axis, Panel
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.still import still
from cmdp_core.viz.tracks import at, each, encode, join

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_drawn_boundaries_lie_at_exactly_the_radius(dim):
    rng = np.random.default_rng(dim)
    centers, roots = rng.normal(size=(5, dim)), rng.normal(size=(5, dim, dim))
    matrices = roots @ roots.transpose(0, 2, 1) + 0.01 * np.eye(dim)
    (trace,) = draw.ellipse(each(centers), each(matrices), "tight")
    for frame in range(5):
        offsets = np.array([at(trace[name], frame) for name in "xyz"[:dim]]).T - centers[frame]
        norms = np.einsum("ni,ij,nj->n", offsets, np.linalg.inv(matrices[frame]), offsets)
        np.testing.assert_allclose(norms, 1, rtol=1e-9)


def test_a_known_ellipse():
    points = shapes.boundary([0, 0], 4 * np.linalg.inv([[7, 2], [2, 4]]))
    lengths = np.linalg.norm(points, axis=1)
    assert (lengths.max(), lengths.min()) == pytest.approx((1.1547, 0.7071), abs=1e-3)


def test_zoom_holds_every_point_and_moves_in_labelled_steps():
    points = np.random.default_rng(0).normal(size=(50, 9, 2)) / np.arange(1, 51)[:, None, None]
    view = shapes.zoom([0, 0], points)
    halves = view.ranges[0].values[:, 1]
    assert (np.abs(points).max(axis=(1, 2)) < halves).all()
    assert view.labels == [f"zoom ×{halves[0] / half:.0f}" for half in halves]
    assert 2 < len(set(view.labels)) < 7


def test_a_revealed_curve_ends_on_its_frame_and_is_stored_once():
    y, marks = np.sqrt(np.arange(1, 100_001)), np.array([0, 1, 777, 100_000])
    curve, tip = draw.curve(y, "tight", log=True, until=marks)
    assert len(at(curve["x"], 0)) == 0
    for frame in (1, 2, 3):
        assert at(curve["x"], frame)[-1] == at(tip["x"], frame)[0] == marks[frame]
        assert at(curve["y"], frame)[-1] == y[marks[frame] - 1]
    assert len(json.dumps(curve, default=encode)) < 4000


def test_arrays_travel_as_float32_with_nan_for_gaps():
    packed = encode(join([[1, 2], [3, 4]]))
    values = np.frombuffer(base64.b64decode(packed["$float32"]), "<f4")
    np.testing.assert_array_equal(values, [1, 2, np.nan, 3, 4, np.nan])


@pytest.mark.parametrize(
    ("y", "says", "faults"),
    [
        (join([[1], [2]]), "information", []),
        ([1, np.nan, 2, 3], "", ["P"]),
        ([1, 1e39, 2, 3], "", ["P"]),
        ([1, 2, 3, 4], f"regret {np.inf:.1f}", ["P"]),
    ],
)
def test_faults_are_found_and_gaps_are_not(y, says, faults):
    assert Scene([Panel("P", draw.line(range(4), y, "tight"), says=says)]).non_finite() == faults


def test_a_track_of_the_wrong_length_is_named():
    with pytest.raises(ValueError, match="'P' must have 3 frames, not 2"):
        Scene([Panel("P", [], says=["a", "b"])], ["1", "2", "3"]).content()


def test_an_axis_holds_all_frames():
    traces = draw.markers(each([[0], [10], [1000]]), each([[1], [2], [3]]), "truth")
    layout = Panel("P", traces, x=Axis(log=True), y=Axis(range=(0, None))).content()["layout"]
    assert layout["xaxis"]["range"] == pytest.approx([0.92, 3.08])
    assert layout["yaxis"]["range"] == pytest.approx([0, 3.12])


def test_the_table_holds_the_numbers_drawn():
    data = cc.scene(SAMPLER, slope=2, seed=3).data
    curve = data.query("series == 'tight'")
    expected = 2 * np.sqrt(curve.x.astype(float)) + np.random.default_rng(3).random()
    np.testing.assert_allclose(curve.y.astype(float), expected)
    assert curve.frame.isna().all()
    cells = data.query("series == 'entries' and frame == 7").z.to_numpy().reshape(3, 3)
    np.testing.assert_array_equal(cells, np.random.default_rng(3).normal(size=(40, 3, 3))[7])


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_plotly_accepts_every_figure(dim):
    for panel in cc.scene(SAMPLER, dim=dim).frame(5)["panels"]:
        text = json.dumps([panel["data"], panel["layout"]], default=lambda array: array.tolist())
        data, layout = json.loads(re.sub(r'"@[a-z]+[/\d.]*"', '"red"', text))
        assert len(go.Figure(data, layout).data) == len(panel["data"])


def test_every_corner_has_a_small_still_picture():
    for values in SAMPLER.corners():
        scene = SAMPLER.draw(**values)
        svg = still(scene.frame())
        assert not scene.non_finite()
        assert len(svg) < 20_000
        assert "nan" not in svg
        assert scene.panels[0].title in "".join(ElementTree.fromstring(svg).itertext())


def test_hues_stand_out_from_both_backgrounds():
    def luminance(colour):
        channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    for hue in {style.hue for style in palette.ROLES.values()}:
        for colour, ground in zip(palette.HUES[hue], palette.HUES["paper"], strict=True):
            ratio = luminance(colour) / luminance(ground)
            assert max(ratio, 1 / ratio) > 2.6, hue


def test_the_example_in_the_manual_runs():
    text = (ROOT / "docs" / "adding-a-page.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["TOPIC"].draw("rare").frames[-1] == "Flip 10"


def test_a_topic_imports_no_host_and_no_other_topic():
    code = "import sys, cmdp_lab.pages.start; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"streamlit", "plotly", "IPython", "pandas"} & set(modules)
    assert [name for name in modules if re.match(r"cmdp_lab.pages.(?!shared)", name)] == [
        "cmdp_lab.pages.start"
    ]
