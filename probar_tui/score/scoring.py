"""Holds a project to the rubric. The fields of these classes are the keys of the JSON."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from probar_tui.config.project import Project, open_folder
from probar_tui.files.stamp import stamp_of
from probar_tui.score import proofs
from probar_tui.score.material import Evidence
from probar_tui.score.rubric import RUBRIC, Criterion, grade_of
from probar_tui.score.survey import survey


@dataclass(frozen=True)
class Judged:
    name: str
    points_earned: int
    points_possible: int
    verified: int
    evidence: str
    suggestion: str | None


@dataclass(frozen=True)
class Category:
    name: str
    score: int
    max: int
    verified: int
    status: Literal["complete", "partial", "missing"]
    criteria: list[Judged]


@dataclass(frozen=True)
class Recommendation:
    priority: int
    action: str
    potential_points: int
    effort: str


@dataclass(frozen=True)
class Refusal:
    kind: str
    file: str
    reason: str


@dataclass(frozen=True)
class Score:
    total: int
    max: int
    verified: int
    grade: str
    summary: str
    categories: list[Category]
    recommendations: list[Recommendation]
    not_counted: list[Refusal]
    not_verified: list[str]


def project_at(path: Path | None) -> Project:
    """Its playbooks are its own, wherever probar was started."""
    project = open_folder(path, must_exist=True)
    return replace(open_folder(project.folder), _started_in=project.folder)


def score_of(evidence: Evidence) -> Score:
    categories = [
        _category(name, [_judged(criterion, evidence) for criterion in criteria]) for name, criteria in RUBRIC.items()
    ]
    total, verified, most = (
        sum(getattr(category, key) for category in categories) for key in ("score", "verified", "max")
    )
    lacking = {
        judged.name: judged.points_possible - judged.points_earned
        for category in categories
        for judged in category.criteria
        if judged.suggestion
    }
    to_do = [criterion for criteria in RUBRIC.values() for criterion in criteria if criterion.name in lacking]
    to_do.sort(key=lambda criterion: (-lacking[criterion.name], ("low", "medium", "high").index(criterion.effort)))
    complete = sum(category.status == "complete" for category in categories)
    return Score(
        total=total,
        max=most,
        verified=verified,
        grade=grade_of(total),
        summary=f"{total}/{most} ({grade_of(total)}), {verified} verified;"
        f" {complete} of {len(categories)} categories complete",
        categories=categories,
        recommendations=[
            Recommendation(place, criterion.suggestion, lacking[criterion.name], criterion.effort)
            for place, criterion in enumerate(to_do, 1)
        ],
        not_counted=[Refusal(*refusal) for refusal in evidence.refused],
        not_verified=evidence.unproved,
    )


def fingerprint(project: Project) -> object:
    """It changes when the score may have."""
    proved = [project.folder / name for proof in proofs.stored(project) for name in proof.files]
    paths = {*survey(project.folder).all(), *proved, project.state_folder / proofs.FOLDER}
    return {path: stamp_of(str(path)) for path in paths}, list(proofs.stored(project))


def _judged(criterion: Criterion, evidence: Evidence) -> Judged:
    claimed, proved = criterion.measure(evidence.claimed), criterion.measure(evidence.proved)
    earned, backed = (int(met.share * criterion.points) for met in (claimed, proved))
    suggestion = criterion.suggestion if earned < criterion.points and claimed.applies else None
    return Judged(criterion.name, earned, criterion.points, min(earned, backed), claimed.evidence, suggestion)


def _category(name: str, criteria: list[Judged]) -> Category:
    score, most, verified = (
        sum(getattr(judged, key) for judged in criteria) for key in ("points_earned", "points_possible", "verified")
    )
    return Category(
        name,
        score,
        most,
        verified,
        "complete" if score == most else "partial" if score * 2 > most else "missing",
        criteria,
    )
