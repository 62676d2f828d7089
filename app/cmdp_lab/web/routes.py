"""What the app serves beside its pages: the player, drafts, downloads and lessons."""

import gzip
import zlib
from functools import cache

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from cmdp_core.viz import offline, player
from cmdp_core.viz.topic import Topic, Values
from cmdp_lab.folders import LESSONS
from cmdp_lab.pages import MENU, load
from cmdp_lab.web.following import next_draft
from cmdp_lab.web.jobs import JOBS

DOWNLOADS = {"csv": "text/csv", "html": "text/html"}


@cache
def library_url() -> str:
    """It changes with the library, so that browsers may keep it for good."""
    return f"cmdp-lab/player.js?{zlib.crc32(player.library().encode())}"


def download_urls(topic: Topic, values: Values) -> dict[str, str]:
    query = topic.query_string(values)
    return {kind.upper(): f"cmdp-lab/{topic.key}.{kind}?{query}" for kind in DOWNLOADS}


def page_urls() -> dict[str, str]:
    return {key: f"./{key}" for key in MENU} | {"start": "./"}


def lesson_url(topic: Topic) -> str:
    return f"cmdp-lab/{topic.key}.ipynb"


def routes() -> list[Route]:
    """Streamlit puts its base path before its own routes, but not before an app's."""
    root = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/") + "/cmdp-lab"
    return [
        Route(f"{root}/player.js", _library),
        Route(root + "/{topic}.{kind}", _file),
        Route(root + "/jobs/{job}/{shown}", next_draft),
    ]


def _file(request: Request) -> Response:
    try:
        topic, kind = load(request.path_params["topic"]), request.path_params["kind"]
        if kind == "ipynb" and (LESSONS / topic.lesson).is_file():
            return FileResponse(LESSONS / topic.lesson, filename=topic.lesson)
        if kind in DOWNLOADS:
            return _download(topic, kind, topic.values(**request.query_params))
    except ValueError as error:
        return PlainTextResponse(str(error), 400)
    return PlainTextResponse("There is no such file.", 404)


@cache
def _zipped_library() -> bytes:
    return gzip.compress(player.library().encode(), compresslevel=1)


def _library(_request: Request) -> Response:
    headers = {"Content-Encoding": "gzip", "Cache-Control": "max-age=31536000, immutable"}
    return Response(_zipped_library(), media_type="text/javascript", headers=headers)


def _download(topic: Topic, kind: str, values: Values) -> Response:
    with JOBS.watching(topic, values) as job:
        scene = job.result()
    if kind == "csv":
        from cmdp_core.viz.tidy import csv_text  # here, as pandas is slow to import

        text = csv_text(scene.data)
    else:
        text = offline.page(topic.message(scene, values), topic.title)
    headers = {"Content-Disposition": f'attachment; filename="{topic.key}.{kind}"'}
    return Response(text, media_type=DOWNLOADS[kind], headers=headers)
