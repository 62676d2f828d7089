"""A topic: the one definition behind a page, its links and its notebook explorer."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from cmdp_core.inputs import validation
from cmdp_core.viz import glossary
from cmdp_core.viz.drafts import Receiver, drafts_to
from cmdp_core.viz.scene import Chosen, Scene
from cmdp_core.viz.settings import Moves, Setting
from cmdp_core.viz.yours import LEARNERS, MODELS, Yours, name_of, require, yours_in

Settings = SimpleNamespace
"""What ``scene`` and ``cost`` receive: one checked attribute for each setting."""

Values = dict[str, Any]


class Cost(NamedTuple):
    """About how long a scene takes on one core, once compiled, and what would shorten it."""

    seconds: float
    lower: str  # completes "Lower …", as in "the episodes or the dimension"
    until_shown: float = 1.0  # the share of that time before a first draft, if there is one


@dataclass(frozen=True)
class Preset:
    """Settings named after what they show. Those left out take the topic's defaults."""

    key: str
    name: str
    caption: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    failure: bool = False
    question: str = ""  # the preset opens paused on it, and the caption waits for Play

    @property
    def label(self) -> str:
        return f"✗ {self.name}" if self.failure else self.name


@dataclass(frozen=True, kw_only=True)
class Topic:
    """``key`` is the page's URL path, and ``title`` the question that it answers."""

    key: str
    title: str
    settings: Sequence[Setting]
    presets: Sequence[Preset]
    scene: Callable[[Settings], Scene]
    cost: Callable[[Settings], Cost]
    mathematics: str  # markdown, with $formulas$
    lesson: str = ""  # a file name in lessons/
    intro: str = ""  # a line above the picture, at any settings
    ahead: Callable[[Settings], object] = lambda s: None  # idle work that speeds up the next move

    @property
    def controls(self) -> list[Setting]:
        return [setting for setting in self.settings if not isinstance(setting, Moves)]

    @property
    def is_ours(self) -> bool:
        """Can ``cc.scene`` find it by its key, in any Python?"""
        return getattr(self.scene, "__module__", "").startswith("cmdp_lab.pages.")

    @property
    def moves(self) -> list[Moves]:
        return [setting for setting in self.settings if isinstance(setting, Moves)]

    def setting(self, key: str) -> Setting:
        by_key = {setting.key: setting for setting in self.settings}
        return by_key[validation.choice("setting", key, by_key)]

    def preset(self, key: str) -> Preset:
        by_key = {preset.key: preset for preset in self.presets}
        return by_key[validation.choice("preset", key, by_key)]

    def offering(self, models: Mapping[str, Any], learners: Mapping[str, Any]) -> "Topic":
        """This topic with a user's things, by key, among the options that can take them."""
        for things, kinds in (models, MODELS), (learners, LEARNERS):
            for key, thing in things.items():
                if not re.fullmatch(r"[\w-]+", key) or key != key.lower():
                    raise ValueError(f"{key!r} must be lower-case letters, digits and hyphens.")
                require(repr(key), thing, kinds)
        return replace(
            self, settings=[s.offering(models).offering(learners) for s in self.settings]
        )

    def values(self, /, preset: str | None = None, **given: Any) -> Values:
        """Every setting, checked: the defaults, then the preset's, then those given."""
        values = {setting.key: setting.default for setting in self.settings}
        values |= {} if preset is None else self.preset(preset).settings
        values |= {self.setting(key).key: value for key, value in given.items()}
        return self._fitted({key: self.setting(key).check(value) for key, value in values.items()})

    def changed(self, values: Values, /, **changes: Any) -> Values:
        """``values`` with ``changes``. Moves made in one game are not carried into another."""
        new = self.values(**values | changes)
        for moves in self.moves:
            if moves.key not in changes and any(new[k] != values[k] for k in moves.made_under):
                new[moves.key] = ""
        return new

    def _fitted(self, values: Values) -> Values:
        """Such as the last state in place of one past it. What is hidden keeps its value."""
        return values | {s.key: s.fitted(values) for s in self.settings if s.is_used(values)}

    def draw(self, /, preset: str | None = None, **given: Any) -> Scene:
        """The scene, which names the settings that apply."""
        return self.draw_with_drafts(self.values(preset, **given), lambda draft: None)

    def draw_with_drafts(self, values: Values, receive: Receiver) -> Scene:
        """The same. Meanwhile ``receive`` gets any drafts that the scene's function shows."""
        applying = [setting for setting in self.settings if setting.applies(values)]
        chosen = [Chosen(s.label, s.describe(values[s.key]), s.main) for s in applying]
        named = partial(replace, settings=chosen, glossary=glossary.entries())
        with drafts_to(lambda draft: receive(named(draft))):
            return named(self.scene(Settings(**values)))

    def preset_of(self, values: Values) -> Preset | None:
        """The preset that ``values`` are, on any seed, and after any moves if it sets none."""
        for free in ({"seed"}, {"seed", *(moves.key for moves in self.moves)}):
            for preset in self.presets:
                own = {
                    key: values[key]
                    for key in free - (preset.settings.keys() - {"seed"})
                    if key in values
                }
                if self.values(preset.key, **own) == values:
                    return preset
        return None

    def preset_after(self, key: str, step: int) -> str:
        """The next preset, or with −1 the one before. From no preset, it is the first."""
        keys = [preset.key for preset in self.presets]
        return keys[(keys.index(key) + step) % len(keys) if key else 0]

    def corners(self) -> Iterator[Values]:
        """Every combination of the main controls' ends, for tests."""
        main = [setting for setting in self.settings if setting.main]
        seen = set()
        for ends in itertools.product(*(setting.extremes() for setting in main)):
            values = self.values(**{s.key: end for s, end in zip(main, ends, strict=True)})
            shown = tuple((s.key, values[s.key]) for s in main if s.applies(values))
            if shown not in seen:
                seen.add(shown)
                yield values

    def to_query(self, values: Values) -> dict[str, str]:
        """All of ``values``, defaults too, so that a link outlives a change of defaults."""
        return {setting.key: setting.write(values[setting.key]) for setting in self.settings}

    def query_string(self, values: Values) -> str:
        return urlencode(self.to_query(values), safe=",")

    def from_query(self, query: Mapping[str, str]) -> tuple[Values, list[str]]:
        """The values in a link, and a notice for each part of it that could not be used."""
        query, notices = dict(query), []
        try:
            values = self.values(query.pop("preset", None))
        except ValueError as error:
            values = self.values()
            notices.append(f"{error} Using the defaults.")
        for key, text in query.items():
            if key in values:
                values[key] = self.setting(key).read(text, notices)
            else:
                notices.append(f"This page has no setting {key!r}, so it was left out.")
        fitted = self._fitted(values)
        for key in (key for key in query if fitted.get(key) != values.get(key)):
            used = self.setting(key).write(fitted[key])
            notices.append(f"The other settings leave no {key}={query[key]}. Using {used}.")
        return fitted, notices

    def message(self, scene: Scene, values: Values) -> dict[str, Any]:
        """The player's message for ``scene``, with what this topic says about its settings."""
        shown = scene.message() | {"name": self.key, "python": self.python(values)}
        shown["intro"] = self.intro
        if preset := self.preset_of(values):
            shown.update(caption=preset.caption, question=preset.question, fails=preset.failure)
        return shown

    def python(self, values: Values) -> str:
        """The lines that make the same scene, but for the user's things, which they ask for."""
        own = {key: yours_in(value) for key, value in values.items()}
        shown = {k: v for k, v in values.items() if not own[k] or self.setting(k).is_used(values)}
        wanted = {_code(one): name_of(one.thing) for key in shown for one in own[key]}
        topic = _code(self.key)
        if not self.is_ours:
            topic, wanted = "TOPIC", wanted | {"TOPIC": self.title}
        notes = "".join(
            f"# Not included, so define it first: {name}, which is {label!r}.\n"
            for name, label in wanted.items()
        )
        arguments = "".join(f"    {key}={_code(value)},\n" for key, value in shown.items())
        return (
            f"import cmdp_core as cc\n\n{notes}scene = cc.scene(\n    {topic},\n{arguments})\n"
            f'print(scene.data)\nscene.save("{self.key}.html")\n'
        )


def _code(value: Any) -> str:
    """A setting's value in Python. A user's thing is a variable."""
    if isinstance(value, Yours):
        return "your_" + value.replace("-", "_")
    if isinstance(value, tuple):
        return f"({', '.join(map(_code, value))}{',' * (len(value) == 1)})"
    return repr(value).replace("'", '"')
