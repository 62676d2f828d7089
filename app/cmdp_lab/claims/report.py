"""The checks as a table for the terminal, and as one HTML file that needs no network."""

import html
from collections.abc import Sequence
from pathlib import Path

from cmdp_core.studies.checks.check import Result, run_all
from cmdp_core.viz import offline
from cmdp_core.viz.pictures.checks import check_plot
from cmdp_lab.claims import select
from cmdp_lab.claims.registry import CAVEAT
from cmdp_lab.claims.table import COLUMNS, row_of, tally

_STYLE = """<style>
  body { max-width: 1180px; margin: 0 auto; padding: 0 20px 40px; }
  body, h2 { font-family: "Segoe UI", Helvetica, Arial, sans-serif; }
  h2 { margin: 1.6em 0 0.4em; font-size: 19px; }
  a { color: light-dark(#0072b2, #56b4e9); }
  #verdicts { width: 100%; border-collapse: collapse; font-size: 14px; }
  #verdicts :is(th, td) { padding: 3px 8px; border-bottom: 1px solid #8884; text-align: left; }
</style>"""


def run_checks(*, keys: list[str], long: bool, seed: int, report: Path | None) -> int:
    """Print the verdicts, and write the report if asked. Returns 1 if any was not expected."""
    if report is not None:
        report = offline.html_path("report", report)
        if report.is_dir() or not report.parent.is_dir():
            raise ValueError(f"report must be a file in a folder that exists, not {str(report)!r}.")
    results = run_all(select(keys, long=long), seed=seed)
    try:
        print(report_text(results), flush=True)
    finally:  # a closed pipe must not cost the report
        if report is not None:
            report.write_text(report_html(results), encoding="utf-8")
            print(f"Wrote {report}", flush=True)
    return int(bool(_surprises(results)))


def _surprises(results: Sequence[Result]) -> list[str]:
    return [
        f"Unexpected: {result.check.key} gave '{result.verdict}', not '{result.check.expected}'."
        for result in results
        if result.verdict != result.check.expected
    ]


def report_text(results: Sequence[Result]) -> str:
    rows = [("Check", "Verdict", COLUMNS[-1])]
    rows += [(result.check.key, result.verdict, result.finding) for result in results]
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    lines = [f"{key:{first}}  {verdict:{second}}  {finding}" for key, verdict, finding in rows]
    summary = _surprises(results) or ["Every verdict is the expected one."]
    return "\n".join([*lines, "", f"{tally(results)}.", *summary, CAVEAT])


def report_html(
    results: Sequence[Result] | None = None, *, library_url: str | None = None, above: str = ""
) -> str:
    """The table, then each check's picture. By default it runs all the quick checks.

    The page holds the plotting library, 5 MB, unless it is to share one at ``library_url``.
    ``above`` is HTML to stand before the table.
    """
    results = run_all(select()) if results is None else results
    rows, sections = ["".join(f"<th>{name}</th>" for name in COLUMNS)], []
    for index, result in enumerate(results):
        title, *cells = map(html.escape, row_of(result))
        link = f'<a href="#check-{index}">{title}</a>'
        rows.append("".join(f"<td>{cell}</td>" for cell in [link, *cells]))
        sections.append(f'<h2 id="check-{index}">{title} <code>{result.check.key}</code></h2>')
        sections.append(offline.embed(check_plot(result).message()))
    table = '<table id="verdicts">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
    body = "\n".join([_STYLE, above, table, *sections])
    subtitle = f"{tally(results)}. {CAVEAT}"
    return offline.document("Checks of theory", subtitle, body, library_url=library_url)
