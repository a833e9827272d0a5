"""What static validation found, as text and JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from probar_tui.core.errors import Problem, short_path
from probar_tui.core.text import count, one_line
from probar_tui.playbook.discover import Reviewed
from probar_tui.reports.console import problem_text


def _sizes(review: Reviewed) -> dict[str, int]:
    return {
        "state": sum(len(playbook.graph.states) for playbook in review.playbooks),
        "transition": sum(len(playbook.graph.transitions) for playbook in review.playbooks),
        "step": sum(len(playbook.steps) for playbook in review.playbooks),
    }


def review_lines(review: Reviewed) -> Iterator[Text]:
    yield from (problem_text(error) for error in review.errors)
    yield from (problem_text(warning, "warning") for warning in review.warnings)
    if review.playbooks or review.errors:
        sizes = {"error": len(review.errors)} if review.errors else _sizes(review)
        facts = (count(size, noun) for noun, size in (sizes | {"warning": len(review.warnings)}).items() if size)
        mark = ("✗ ", "bold red") if review.errors else ("✓ ", "bold green")
        yield Text.assemble(mark, one_line(short_path(review.path)), (f"  {', '.join(facts)}", "dim"))


def reviews_json(reviews: Sequence[Reviewed]) -> dict[str, Any]:
    def listed(problems: Sequence[Problem]) -> list[dict[str, Any]]:
        return [
            {"line": problem.where and problem.where.line, "message": problem.message, "hint": problem.hint}
            for problem in problems
        ]

    playbooks = [
        {
            "playbook": short_path(review.path),
            "valid": bool(review.playbooks) and not review.errors,
            **{f"{noun}s": size for noun, size in _sizes(review).items()},
            "errors": listed(review.errors),
            "warnings": listed(review.warnings),
        }
        for review in reviews
    ]
    return {"passed": not any(review.errors for review in reviews), "playbooks": playbooks}
