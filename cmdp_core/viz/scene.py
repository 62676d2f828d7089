"""A scene: panels that play on one clock. It is computed once, and the browser plays it."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cmdp_core.viz import images, offline, printing, tracks
from cmdp_core.viz.files import write_whole
from cmdp_core.viz.glossary import Entry
from cmdp_core.viz.listing import Listing
from cmdp_core.viz.palette import HUES
from cmdp_core.viz.panel import Panel, Table, Words, track_of

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go


def clock(unit: str, counts: Iterable[int]) -> list[str]:
    """Names for frames: "Episode 0", "Episode 1", …"""
    return [f"{unit} {count:,}" for count in counts]


class Chosen(NamedTuple):
    """A setting that a scene was made with, as a person reads it."""

    label: str
    value: str
    main: bool  # named under the picture; the others only in what is downloaded


class Button(NamedTuple):
    """It stands under the panels. A click, or its ``key``, applies the settings ``opens``."""

    label: str
    key: str  # a digit, or a lower-case letter that the player does not use
    opens: Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """``frames`` names each frame. Without it the scene is a still picture."""

    panels: Sequence[Panel | Table | Listing]
    frames: Sequence[str] = ("",)
    _: KW_ONLY
    says: Words = ""  # a sentence under all the panels
    narrated: bool = False  # that sentence tells the story: it stands above them, and is larger
    notices: Sequence[str] = ()  # such as a condition of a bound that these settings break
    columns: int = 4  # panels in a row, at most
    frames_per_second: float = 8.0
    buttons: Sequence[Button] = ()
    settings: Sequence[Chosen] = ()  # its topic fills in these
    glossary: Sequence[Entry] = ()  # and these

    def content(self) -> dict[str, Any]:
        """All that the player needs, with tracks still in place."""
        content: dict[str, Any] = {
            "panels": [panel.content() for panel in self.panels],
            "frames": list(self.frames),
            "says": track_of(self.says),
            "narrated": self.narrated,
            "notices": list(self.notices),
            "settings": [chosen._asdict() for chosen in self.settings],
            "buttons": [button._asdict() for button in self.buttons],
            "glossary": [entry._asdict() for entry in self.glossary],
            "columns": self.columns,
            "rate": self.frames_per_second,
            "hues": HUES,
        }
        for part in [*content["panels"], content["says"]]:
            self._check_lengths(part)
        return content

    def frame(self, index: int = -1) -> dict[str, Any]:
        """``content`` as one frame shows it: ``scene.frame()["panels"][0]["says"]``."""
        return tracks.at(self.content(), index)

    @cached_property
    def json(self) -> str:
        return json.dumps(self.content(), default=tracks.encode, separators=(",", ":"))

    @cached_property
    def id(self) -> str:
        """Equal for equal recordings."""
        return hashlib.sha256(self.json.encode()).hexdigest()[:16]

    def message(self) -> dict[str, Any]:
        """What the browser's ``player.show`` takes."""
        settings = " · ".join(f"{label}: {value}" for label, value, _ in self.settings)
        return {"id": self.id, "scene": self.json, "name": "cmdp-lab", "settings": settings}

    @property
    def data(self) -> "pd.DataFrame":
        """A row for each point drawn: its panel, series, frame (if it moves), x, y and z."""
        from cmdp_core.viz.tidy import tidy  # here, as pandas is slow to import

        return tidy(self.panels, len(self.frames))

    def non_finite(self) -> list[str]:
        """The titles of panels with a NaN or an infinity, drawn or in words. Gaps do not count."""
        content = self.content()
        rest = {"title": "", "says": [content["says"], self.notices]}
        parts: list[Any] = [*content["panels"], rest]
        return [part["title"] for part in parts if not _is_finite(part)]

    def figure(
        self,
        panel: int | str | None = 0,
        frame: int = -1,
        *,
        width: float | None = None,
        height: float | None = None,
        sentences: bool = False,
        font_size: float = 11,
    ) -> "go.Figure":
        """One frame as a Plotly figure: of a panel, by index or title, or with None of them all.

        Sizes are in pixels of 1/96 inch, so 8 cm is 302. Without a ``height`` it is as tall as its
        words need. ``sentences`` adds what the player writes around the pictures.
        """
        index = printing.position("frame", frame, len(self.frames))
        return printing.figure(self.frame(index), index, panel, width, height, sentences, font_size)

    def save(self, path: str | Path, panel: int | str | None = None, **options: Any) -> Path:
        """Write a .pdf, .svg or .png of one panel or all, with the options of ``figure``.

        An .html file holds the whole scene, and plays with no Python and no network.
        """
        path = Path(path).expanduser()
        if not offline.is_html(path):
            kind = images.format_of(path)
            content = images.render(self.figure(panel, **options), kind)
        elif given := ["panel"] * (panel is not None) + list(options):
            raise ValueError(
                f"An .html file plays the whole scene, so it takes no {' or '.join(given)}: "
                "for a still picture, end the name in .pdf, .svg or .png."
            )
        else:
            content = offline.page(self.message()).encode()
        write_whole(path.resolve(), content)
        return path

    def _ipython_display_(self) -> None:
        from cmdp_core.viz.widget import PlayerWidget  # here, as the widgets are slow to import

        PlayerWidget(self.message()).display(self.frame(), repr(self))

    def __repr__(self) -> str:
        titles = "; ".join(panel.title for panel in self.panels)
        return f"<Scene of {len(self.frames)} frames: {titles}>"

    def _check_lengths(self, part: Any) -> None:
        for track in tracks.tracks_in(part):
            length = len(track.values if isinstance(track, tracks.Each) else track.counts)
            if length != len(self.frames):
                place = repr(part["title"]) if isinstance(part, dict) else "says"
                raise ValueError(
                    f"A track in {place} must have {len(self.frames)} frames, not {length}."
                )


def _is_finite(part: dict[str, Any]) -> bool:
    words = " ".join(node for node in tracks.walk(part) if isinstance(node, str))
    fits = np.abs(tracks.numbers(part)) <= np.finfo(np.float32).max
    return bool(fits.all()) and not re.search(r"(?<!np\.)\b(nan|inf)\b", words)
