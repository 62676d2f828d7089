"""The manual's plan of our lectures. ``python -m cmdp_lab.course.plan FILE.md`` writes it anew."""

import sys
from pathlib import Path

from cmdp_lab.course import shelf
from cmdp_lab.course.lecture import PLACE
from cmdp_lab.pages import MENU
from cmdp_lab.ports import USUAL_APP

MARK = "<!-- All below is written from the lectures' files, by python -m cmdp_lab.course.plan. -->"


def plan(key: str) -> str:
    lecture = shelf.lecture_of(key)
    lines = [f"## {lecture.title}", "", lecture.about, ""]
    lines += ["| Minutes | Page | Ask the room | The point |", "|---|---|---|---|"]
    for number, step in enumerate(lecture.steps, 1):
        address = f"{USUAL_APP}{step.page}?{PLACE}={shelf.Place(key, number)}&present=on"
        link = f"[{MENU[step.page]}]({address})"
        cells = [f"{step.minutes:g}", link, step.question, step.note]
        lines.append(f"| {' | '.join(cells)} |".replace("*", r"\*"))
    return "\n".join(lines)


def with_plans(manual: str) -> str:
    return "\n\n".join([manual.partition(MARK)[0] + MARK, *map(plan, shelf.OURS)]) + "\n"


if __name__ == "__main__":
    page = Path(sys.argv[1])
    page.write_text(with_plans(page.read_text(encoding="utf-8")), encoding="utf-8")
