"""What one visitor has chosen: on this page, on the others, and in the link that they opened."""

import dataclasses
from collections import Counter
from collections.abc import Mapping
from typing import Any

from cmdp_core.viz.settings import SHARED_KEYS, Integer, Switch
from cmdp_core.viz.topic import Topic, Values

FRAME = Integer("frame", "Frame", 0, low=0, high=100_000)
PRESENT = Switch("present", "Presenter mode", False)


@dataclasses.dataclass
class Visitor:
    page: str = ""
    values: Values = dataclasses.field(default_factory=dict)
    notices: list[str] = dataclasses.field(default_factory=list)
    cue: dict[str, int] = dataclasses.field(default_factory=lambda: {"id": 0})
    present: bool = False
    last_preset: str = ""
    header: object = None  # what stands above the picture, as ``reruns.header_of`` gives it
    editions: Counter[str] = dataclasses.field(default_factory=Counter)  # of each control
    held: Values = dataclasses.field(default_factory=dict)  # by each edition, in the browser
    shared: Values = dataclasses.field(default_factory=dict)  # these follow them to other pages
    pages: dict[str, Values] = dataclasses.field(default_factory=dict)

    def arrive(self, topic: Topic, query: Mapping[str, str]) -> None:
        """Open a page: from a link if there is one, or else as it was left."""
        self.page, self.last_preset = topic.key, ""
        query = {key.strip().lower(): text for key, text in query.items()}
        frame, present = query.pop(FRAME.key, None), query.pop(PRESENT.key, None)
        if query:
            values, notices = topic.from_query(query)
            self._start(topic, values)
        else:
            keys = [setting.key for setting in topic.settings]
            own = {k: v for k, v in self.pages.get(topic.key, {}).items() if k not in SHARED_KEYS}
            carried = own | {key: value for key, value in self.shared.items() if key in keys}
            written = {key: topic.setting(key).write(value) for key, value in carried.items()}
            self.values, notices = topic.from_query(written)
            self.cue = {"id": self.cue["id"] + 1}
        if frame is not None:
            self.cue["frame"] = FRAME.read(frame, notices)
        self.present = present is not None and PRESENT.read(present, notices)
        self.notices = notices

    def change(self, topic: Topic, **settings: Any) -> None:
        """Move controls. The player keeps its place."""
        self._keep(topic, topic.values(**self.values | settings))
        self.shared |= {key: self.values[key] for key in settings if key in SHARED_KEYS}

    def choose(self, topic: Topic, preset: str) -> None:
        self.last_preset = preset
        self._start(topic, topic.values(preset))

    def step_preset(self, topic: Topic, step: int) -> None:
        """Go to the next preset, or with -1 to the one before."""
        keys = [preset.key for preset in topic.presets]
        shown = topic.preset_of(self.values)
        here = shown.key if shown else self.last_preset
        if keys:
            self.choose(topic, keys[(keys.index(here) + step) % len(keys) if here else 0])

    def _start(self, topic: Topic, values: Values) -> None:
        """Take a whole set of values, and play from the start. Defaults do not travel."""
        self._keep(topic, values)
        self.cue = {"id": self.cue["id"] + 1}
        for key in values.keys() & SHARED_KEYS:
            self.shared.pop(key, None)
            if values[key] != topic.setting(key).default:
                self.shared[key] = values[key]

    def _keep(self, topic: Topic, values: Values) -> None:
        self.values = self.pages[topic.key] = values
        self.notices, self.present = [], False
