"""Every exercise of the course, by the key that its lesson uses."""

from typing import Any

from cmdp_core.inputs import validation
from cmdp_core.viz.course import on_adversaries, on_estimation, on_models, on_optimism, on_your_own
from cmdp_core.viz.course.judging import NOT_YET, Feedback, Judge, wrong

EXERCISES: dict[str, Judge] = (
    on_models.EXERCISES
    | on_estimation.EXERCISES
    | on_optimism.EXERCISES
    | on_adversaries.EXERCISES
    | on_your_own.EXERCISES
)


def check_answer(exercise: str, answer: Any) -> Feedback:
    """Say whether ``answer`` solves the exercise, with a hint if it does not.

    The result is true only for a right answer, so ``assert check_answer(...)`` can grade.
    """
    judge = EXERCISES[validation.choice("exercise", exercise, EXERCISES)]
    if answer is ...:
        return NOT_YET
    if answer is None:
        return Feedback("Not yet", "Your answer is None. Does a function lack its return?")
    try:
        return judge(answer)
    except Exception as error:  # a student's code can raise anything, and "Run all" must go on
        return wrong(f"Trying your answer raised {type(error).__name__}: {error}")
