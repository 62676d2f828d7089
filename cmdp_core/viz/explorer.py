"""A topic's controls, presets and player, in a notebook."""

import html
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from cmdp_core.numerics.progress import Listener, listening
from cmdp_core.viz.adopting import adopt
from cmdp_core.viz.notebook import Player
from cmdp_core.viz.scene import Scene
from cmdp_core.viz.settings import Integer, Menu, Number, Setting, Several, Steps
from cmdp_core.viz.topic import Topic, Values

_TOOLTIP = "description_tooltip" if widgets.__version__.startswith("7.") else "tooltip"


class Explorer:
    """``values`` are the present settings, ``scene`` their scene, ``controls`` the widgets."""

    def __init__(self, topic: Topic, values: Values) -> None:
        self.topic, self.values, self._cue, self._syncing = topic, values, 0, False
        self._last_preset = ""
        self.player = Player(topic.draw(**values))
        self.player.on_msg(lambda _, request, __: self._open(request))
        self.controls = {s.key: _control(s, values[s.key]) for s in topic.controls}
        for key, control in self.controls.items():
            control.observe(partial(self._moved, key), "value")
        self._status = widgets.HTML()
        self.widget = self._arrange()
        self._show(self.scene)

    @property
    def scene(self) -> Scene:
        return self.player.scene

    def set(self, *, preset: str | None = None, **settings: Any) -> None:
        """Change settings, as the controls do."""
        usual = self.topic.values(preset) if preset else self.values
        topic, settings = adopt(self.topic, usual, settings)
        values = (
            topic.values(preset, **settings) if preset else topic.changed(self.values, **settings)
        )
        cue = self._cue + bool(preset)

        def preview(draft: Scene) -> None:
            extra = {"cue": {"id": cue}, "draft": {"status": "Computing…"}}
            self.player.preview(topic.message(draft, values) | extra)

        try:
            with listening(self._progress()):
                scene = topic.draw_with_drafts(values, preview)
        except BaseException:
            self._show(self.scene)  # in place of any draft
            raise
        self.topic, self.values, self._cue = topic, values, cue
        self._show(scene)

    def figure(self, *which: Any, **options: Any) -> Any:
        """A Plotly figure of the present scene: see ``Scene.figure``."""
        return self.scene.figure(*which, **options)

    def save(self, path: str | Path, panel: int | str | None = None, **options: Any) -> Path:
        """Write the present scene as .html, .pdf, .svg or .png: see ``Scene.save``."""
        return self.scene.save(path, panel, **options)

    def _ipython_display_(self) -> None:
        self.player.display_inside(self.widget)

    def _arrange(self) -> widgets.Widget:
        buttons = [_button(p.label, partial(self._try, preset=p.key)) for p in self.topic.presets]
        if "seed" in self.values:
            buttons.append(_button("New seed", lambda: self._try(seed=self.values["seed"] + 1)))
            widgets.dlink(
                (self.controls["seed"].layout, "display"), (buttons[-1].layout, "display")
            )
        main = [self.controls[s.key] for s in self.topic.controls if s.main]
        folded = _row([self.controls[s.key] for s in self.topic.controls if not s.main])
        if folded.children:
            main.append(_opener("More settings", folded))
        title = widgets.HTML(f"<b style='font-size: 1.3em'>{html.escape(self.topic.title)}</b>")
        box = widgets.VBox([title, _row(buttons), _row(main), folded, self._status, self.player])
        return box.add_class("cmdp-explorer")

    def _show(self, scene: Scene, status: str = "") -> None:
        message = self.topic.message(scene, self.values) | {"cue": {"id": self._cue}}
        self.player.show(scene, message)
        if preset := self.topic.preset_of(self.values):
            self._last_preset = preset.key
        self._sync(status)

    def _sync(self, status: str) -> None:
        """Make the controls show the settings of the picture."""
        self._syncing = True
        for setting in self.topic.controls:
            control, value = self.controls[setting.key], self.values[setting.key]
            shown = setting.within(self.values) if setting.applies(self.values) else setting
            _set_range(control, shown, value)
            control.value = value
            control.layout.display = None if setting.applies(self.values) else "none"
        self._syncing, self._status.value = False, html.escape(status)

    def _moved(self, key: str, change: Any) -> None:
        if not self._syncing:
            self._try(**{key: change.new})

    def _open(self, request: dict[str, Any]) -> None:
        if "open" in request:
            self._try(**request["open"])
        elif "step" in request and self.topic.presets:
            self._try(preset=self.topic.preset_after(self._last_preset, request["step"]))

    def _try(self, **settings: Any) -> None:
        try:
            self.set(**settings)
        except (ValueError, KeyboardInterrupt) as error:
            self._show(self.scene, str(error) or "Stopped.")

    def _progress(self) -> Listener:
        quiet_until = time.monotonic() + 0.5

        def on_fraction(fraction: float) -> None:
            if time.monotonic() > quiet_until:
                self._status.value = f"<progress value='{fraction:.2f}'></progress> Computing…"

        return Listener(on_fraction, lambda text: setattr(self._status, "value", html.escape(text)))


def _control(setting: Setting, value: Any) -> widgets.Widget:
    common: dict[str, Any] = {
        "value": value,
        "description": setting.label,
        _TOOLTIP: setting.explanation,
        "style": {"description_width": "initial"},
        "layout": {"margin": "2px 14px 2px 2px", "width": "auto"},
    }
    track = common["layout"] | {"width": f"calc(185px + {len(setting.label)}ch)"}
    slider = common | {"continuous_update": False, "layout": track}
    if isinstance(setting, Steps):
        return widgets.SelectionSlider(options=_stops(setting, value), **slider)
    if isinstance(setting, Number):
        slider |= {"min": setting.low, "max": setting.high, "step": setting.step}
        if not isinstance(setting, Integer):
            return widgets.FloatSlider(readout_format=".3g", **slider)
        return (widgets.BoundedIntText if setting.typed else widgets.IntSlider)(**slider)
    if isinstance(setting, Menu):
        options = [(label, key) for key, label in setting.options.items()]
        if isinstance(setting, Several):
            return widgets.SelectMultiple(options=options, rows=len(options), **common)
        return widgets.Dropdown(options=options, **common)
    return widgets.Checkbox(indent=False, **common)


def _set_range(control: widgets.Widget, setting: Setting, value: Any) -> None:
    if isinstance(setting, Steps):
        control.options = tuple(_stops(setting, value))
    elif isinstance(setting, Integer):
        control.min, control.max = setting.low, setting.high
    elif isinstance(setting, Menu):
        control.options = tuple((label, key) for key, label in setting.options.items())


def _stops(setting: Steps, value: float) -> list[tuple[str, float]]:
    return [(setting.describe(stop), stop) for stop in setting.stops(value)]


def _button(label: str, action: Callable[[], None]) -> widgets.Button:
    button = widgets.Button(description=label, layout={"width": "auto"})
    button.on_click(lambda _: action())
    return button


def _opener(label: str, content: widgets.Widget) -> widgets.Button:
    """Folds ``content`` away. An ``Accordion`` cannot be drawn by Colab's widget manager."""

    def toggle() -> None:
        opening = content.layout.display == "none"
        content.layout.display = None if opening else "none"
        button.description = f"{'▾' if opening else '▸'} {label}"

    button = _button(label, toggle)
    toggle()
    return button


def _row(children: list[widgets.Widget]) -> widgets.Widget:
    return widgets.HBox(children, layout={"flex_flow": "row wrap"})
