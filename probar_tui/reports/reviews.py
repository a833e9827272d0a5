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
    yield from (problem_text(one) for one in review.errors)
    yield from (problem_text(one, "warning") for one in review.warnings)
    if review.playbooks or review.errors:
        sizes = {"error": len(review.errors)} if review.errors else _sizes(review)
        facts = (count(size, noun) for noun, size in (sizes | {"warning": len(review.warnings)}).items() if size)
        mark = ("✗ ", "bold red") if review.errors else ("✓ ", "bold green")
        yield Text.assemble(mark, one_line(short_path(review.path)), (f"  {', '.join(facts)}", "dim"))


def reviews_json(reviews: Sequence[Reviewed]) -> dict[str, Any]:
    def listed(problems: Sequence[Problem]) -> list[dict[str, Any]]:
        return [{"line": one.where and one.where.line, "message": one.message, "hint": one.hint} for one in problems]

    playbooks = [
        {
            "playbook": short_path(one.path),
            "valid": bool(one.playbooks) and not one.errors,
            **{f"{noun}s": size for noun, size in _sizes(one).items()},
            "errors": listed(one.errors),
            "warnings": listed(one.warnings),
        }
        for one in reviews
    ]
    return {"passed": not any(one.errors for one in reviews), "playbooks": playbooks}
