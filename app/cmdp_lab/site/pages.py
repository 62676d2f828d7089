"""The site's pages: an index, each topic and preset, each lesson, and the checks."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from pathlib import Path

from pygments.formatters import HtmlFormatter

from cmdp_core.studies.parallel import parallel_map
from cmdp_core.viz import glossary, offline, player
from cmdp_core.viz.topic import Preset, Topic
from cmdp_lab.claims.report import report_html
from cmdp_lab.course import shelf
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import MENU, links_from, load
from cmdp_lab.site import prose, recordings
from cmdp_lab.site.folder import SiteFolder
from cmdp_lab.site.prose import picture_name

LIBRARY = "player.js"
_HOME = '<a href="../index.html">Contents</a>'


def export(
    folder: Path,
    topics: Iterable[str] = MENU,
    lessons: Iterable[Path] | None = None,
    *,
    checks: bool = True,
    lectures: Iterable[str] | None = None,
) -> Path:
    """Write the site, by default the whole of it, and return its front page."""
    shown = [load(key) for key in topics]
    notebooks = sorted(LESSONS.glob("*.ipynb") if lessons is None else lessons)
    taught = shelf.on_offer() if lectures is None else list(lectures)
    pages: dict[str, Callable[[], str]] = {
        "index.html": partial(_index, shown, notebooks, checks, taught),
        LIBRARY: player.library,
        "site.css": _style,
        "pages/glossary.html": _glossary,
    }
    pages |= {f"lessons/{path.stem}.html": partial(_lesson, path) for path in notebooks}
    pages |= {f"lessons/{path.name}": partial(path.read_text, "utf-8") for path in notebooks}
    urls = {topic.key: picture_name(topic, topic.presets[0]) for topic in shown if topic.presets}
    for topic in shown:
        pages |= _pages_of(topic, urls)
    for key in taught:
        for index in range(len(shelf.lecture_of(key).steps)):
            pages[f"lectures/{_step_name(key, index)}"] = partial(_step, key, index)
    if checks:
        home = '<p><a href="index.html">Contents</a></p>'
        pages["checks.html"] = partial(report_html, library_url=LIBRARY, above=home)
    site = SiteFolder(folder)
    site.claim(pages)
    texts = parallel_map(lambda make: make(), pages.values(), label="Export")
    site.write(dict(zip(pages, texts, strict=True)))
    return folder / "index.html"


def _pages_of(topic: Topic, urls: dict[str, str]) -> dict[str, Callable[[], str]]:
    draw = _with_controls if topic.key == recordings.TOPIC else _preset
    pages: dict[str, Callable[[], str]] = {
        f"pages/{picture_name(topic, p)}": partial(draw, topic, p, urls) for p in topic.presets
    }
    pages[f"pages/{_mathematics_name(topic)}"] = partial(_topic, topic)
    if topic.key == recordings.TOPIC:
        pages[f"pages/{topic.key}.html"] = partial(draw, topic, topic.presets[0], urls)
        pages |= recordings.files(topic)
    return pages


def _mathematics_name(topic: Topic) -> str:
    return f"{topic.key}{'--mathematics' * (topic.key == recordings.TOPIC)}.html"


def _step_name(lecture: str, index: int) -> str:
    return f"{lecture}--{index + 1}.html"


def _document(title: str, body: str, subtitle: str = "", root: str = "../") -> str:
    style = f'<link rel="stylesheet" href="{root}site.css">'
    return offline.document(title, subtitle, style + body, library_url=root + LIBRARY)


def _style() -> str:
    ours = Path(__file__).with_name("site.css").read_text(encoding="utf-8")
    return ours + HtmlFormatter().get_style_defs(".highlight")


def _presets(topic: Topic, folder: str = "") -> list[str]:
    return [
        f'<a href="{folder}{picture_name(topic, p)}" data-preset="{p.key}">{escape(p.label)}</a>'
        for p in topic.presets
    ]


def _index(topics: list[Topic], lessons: list[Path], checks: bool, lectures: list[str]) -> str:
    parts = [_invitation(topic) for topic in topics if topic.key == recordings.TOPIC]
    parts += ["<h2>Lectures</h2><p>Page Down walks through each.</p><ul>"] * bool(lectures)
    for key in lectures:
        address, title = f"lectures/{_step_name(key, 0)}", escape(shelf.lecture_of(key).title)
        parts.append(f'<li><a href="{address}?present=on">{title}</a></li>')
    parts.append("</ul>" * bool(lectures) + "<h2>Pictures</h2>")
    parts.append("<p>Recordings, each at its own settings. ✗ marks a failure.</p><ul>")
    for topic in topics:
        link = f'<a href="pages/{topic.key}.html"><b>{escape(topic.title)}</b></a>'
        parts.append(f"<li>{link}<br>{' · '.join(_presets(topic, 'pages/'))}</li>")
    parts.append("</ul><h2>Lessons</h2><ul>")
    for path in lessons:
        title = escape(prose.lesson_title(path))
        parts.append(f'<li><a href="lessons/{path.stem}.html">{title}</a></li>')
    parts.append("</ul>")
    parts.append('<h2>Words</h2><a href="pages/glossary.html">The glossary</a>')
    if checks:
        parts.append('<h2>Checks</h2><a href="checks.html">Both papers\' claims, tested</a>')
    about = "GL-ORL (Modi & Tewari, 2019) and MDP-LinExp3 (Neu & Olkhovskaya, 2020), at work."
    return _document("CMDP Lab", f"<article>{''.join(parts)}</article>", about, root="")


def _invitation(topic: Topic) -> str:
    return (
        f'<a class="invitation" href="pages/{topic.key}.html">'
        f"<b>Start here: {escape(topic.title)}</b> Watch both papers at work in four pictures, "
        "and change the link function, the dimension and the horizon.</a>"
    )


def _topic(topic: Topic) -> str:
    links = [_HOME, *_presets(topic)]
    if topic.lesson:
        links.append(f'<a href="{_lesson_url(topic)}">The lesson</a>')
    picture = ""
    if not topic.presets:  # which would each have a page
        picture = offline.embed(topic.message(topic.draw(), topic.values()), owns_page=True)
    mathematics = f"<article>{prose.markdown(topic.mathematics)}</article>"
    body = f"<nav>{' · '.join(links)}</nav>{picture}{mathematics}"
    return _document(topic.title, body)


def _lesson_url(topic: Topic) -> str:
    return f"../lessons/{Path(topic.lesson).stem}.html"


def _glossary() -> str:
    title, _, text = glossary.SOURCE.read_text(encoding="utf-8").partition("\n")
    body = f"<nav>{_HOME}</nav><article>{prose.markdown(text)}</article>"
    return _document(title.lstrip("# "), body)


def _preset(topic: Topic, preset: Preset, urls: dict[str, str]) -> str:
    message = topic.message(topic.draw(preset.key), topic.values(preset.key))
    message["links"] = links_from(topic, urls, _lesson_url(topic))
    body = _above_picture(topic) + offline.embed(message, owns_page=True)
    return _document(f"{topic.title} {preset.label}", body)


def _with_controls(topic: Topic, preset: Preset, urls: dict[str, str]) -> str:
    links = links_from(topic, urls, _lesson_url(topic))
    body = _above_picture(topic) + recordings.controls_and_player(topic, preset, links)
    return _document(topic.title, body)


def _above_picture(topic: Topic) -> str:
    links = [_HOME, f'<a href="{_mathematics_name(topic)}">The mathematics</a>', *_presets(topic)]
    return f"<nav>{' · '.join(links)}</nav>"


def _step(key: str, index: int) -> str:
    lecture = shelf.lecture_of(key)
    step, topic = lecture.steps[index], load(lecture.steps[index].page)
    message = topic.message(topic.draw(**step.values), step.values)
    message |= lecture.message(index, step.values, partial(_step_name, key))
    return _document(topic.title, f"<nav>{_HOME}</nav>{offline.embed(message, owns_page=True)}")


def _lesson(path: Path) -> str:
    """Its first heading is its title."""
    notebook = f'<a href="{path.name}" download>Download the notebook</a>'
    text = re.sub("<h1.*?</h1>", "", prose.executed_lesson(path), count=1)
    body = f"<nav>{_HOME} · {notebook}</nav><article>{text}</article>"
    about = "Its code has been run for you. To change it or do the exercises, you need Python."
    return _document(prose.lesson_title(path), body, about)
