"""Many checks as one table, for the page and the report."""

from collections.abc import Sequence

from cmdp_core.studies.checks.check import Result
from cmdp_core.studies.checks.evidence import Verdict

COLUMNS = ("Claim", "Source", "Verdict", "Tightest point")
MARKS = {
    Verdict.HOLDS: "✓",
    Verdict.VACUOUS: "○",
    Verdict.MISPRINT: "✗",
    Verdict.FAILS: "✗",
    Verdict.UNMET: "–",
    Verdict.UNDECIDED: "?",
}


def row_of(result: Result) -> list[str]:
    verdict = f"{MARKS[result.verdict]} {result.verdict}"
    return [result.check.title, result.check.source, verdict, result.finding]


def tally(results: Sequence[Result]) -> str:
    verdicts = [result.verdict for result in results]
    return "; ".join(f"{v}: {verdicts.count(v)}" for v in Verdict if v in verdicts).capitalize()
