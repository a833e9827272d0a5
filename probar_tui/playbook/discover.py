"""Where a project's playbooks are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from glob import iglob
from pathlib import Path

from probar_tui.config.project import CONFIG_NAME, PLAYBOOK_FOLDER, Project, open_project
from probar_tui.core.errors import InputError, Location, Problem
from probar_tui.core.text import decode, did_you_mean
from probar_tui.playbook.load import CompiledPlaybook, NotAPlaybook, OnlyForIncluding, review

_SUFFIXES = (".yaml", ".yml", ".json")
_SNIFFED_BYTES = 256 * 1024
_TOP_KEY = re.compile(r"""^["']?(machine|playbook)["']?\s*:""", re.MULTILINE)


def playbook_files(project: Project) -> list[Path]:
    """All that `playbooks/` holds, and the files beside it that look like playbooks. Some may turn out not to be."""
    found: set[Path] = set()
    above = [project.build_folder] if project.build_folder in project.root.parents else []  # As with `probar dist`.
    for folder in {project.folder, project.root, *above}:
        found.update(filter(_readable_kind, (folder / PLAYBOOK_FOLDER).rglob("*")))
        found.update(path for path in folder.glob("*") if _readable_kind(path) and _looks_like_one(path))
    return sorted(found)


def suite_files(project: Project) -> list[Path]:
    """What `probar test` runs when it is given no file."""
    found: set[Path] = set()
    for glob in project.settings.playbooks:
        matches = [project.folder / name for name in iglob(glob, root_dir=project.folder, recursive=True)]
        if not any(map(_readable_kind, matches)):
            hint = "Correct the 'playbooks' setting. Its globs are relative to this folder."
            raise InputError(f"No playbook matches '{glob}'.", hint, Location(project.folder))
        found.update(filter(_readable_kind, matches))
    return sorted(found) or playbook_files(project)


def chosen_files(given: Sequence[Path], root: Path | None = None) -> list[tuple[Path, bool]]:
    """The files that a command's arguments stand for, each with whether it was named outright."""
    if not given:
        found = suite_files(open_project(Path())) or (suite_files(open_project(root)) if root else [])
        return [(path, False) for path in found]
    chosen: dict[Path, bool] = {}
    for path in given:
        if not path.is_dir():
            chosen[path.absolute()] = True
        elif (path / CONFIG_NAME).is_file():
            chosen |= dict.fromkeys(suite_files(open_project(path)), False)
        else:
            folder = path / PLAYBOOK_FOLDER if (path / PLAYBOOK_FOLDER).is_dir() else path
            inside = folder.rglob("*") if folder.resolve().name == PLAYBOOK_FOLDER else folder.glob("*")
            chosen |= {path.absolute(): False for path in sorted(inside) if _readable_kind(path)}
    return list(chosen.items())


@dataclass(frozen=True)
class Reviewed:
    path: Path
    playbooks: Sequence[CompiledPlaybook] = ()
    errors: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()


def review_all(given: Sequence[Path], root: Path | None = None) -> list[Reviewed]:
    """Each file that a command's arguments stand for, with what is wrong in it. Files of other kinds are left out."""
    reviews = []
    for path, named in chosen_files(given, root):
        try:
            playbooks = review(path)
            errors, warnings = (
                list(dict.fromkeys(problem for playbook in playbooks for problem in getattr(playbook, kind)))
                for kind in ("errors", "warnings")
            )
            reviews.append(Reviewed(path, playbooks, errors, warnings))
        except InputError as error:
            if isinstance(error, OnlyForIncluding) and len(given) > 1:  # As from a shell's playbooks/*.yaml.
                continue
            if named or not isinstance(error, NotAPlaybook):
                reviews.append(Reviewed(path, errors=error.problems))
            elif PLAYBOOK_FOLDER in path.parts[-2:] and not isinstance(error, OnlyForIncluding):
                # A typo in its first key must not make it vanish with no warning.
                reviews.append(
                    Reviewed(path, warnings=[replace(error.problem, message="Skipped: this is not a playbook.")])
                )
    if not any(review.playbooks or review.errors for review in reviews):
        skipped = tuple(warning for review in reviews for warning in review.warnings)
        raise InputError("No playbook was found.", "Put one in playbooks/, or name its file.", more=skipped)
    return reviews


def with_unsaved_storage(reviews: Sequence[Reviewed]) -> list[Reviewed]:
    """Of a whole project: each that loads a storage which none of them saves gets a warning."""
    saved = {playbook.definition.storage.save for review in reviews for playbook in review.playbooks}

    def problems(review: Reviewed) -> Iterator[Problem]:
        for playbook in review.playbooks:
            if (name := playbook.definition.storage.load) and name not in saved:
                hint = did_you_mean(name, filter(None, saved), f"Give one 'storage: {{save: {name}}}'.")
                yield Problem(
                    f"None of these playbooks saves the storage '{name}'.", hint, playbook.locate(("storage",))
                )

    return [replace(review, warnings=[*review.warnings, *dict.fromkeys(problems(review))]) for review in reviews]


def playbooks_in(reviews: Sequence[Reviewed]) -> list[CompiledPlaybook]:
    if errors := dict.fromkeys(error for review in reviews for error in review.errors):
        raise InputError.of(list(errors))
    return [playbook for review in reviews for playbook in review.playbooks]


def _readable_kind(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()


def _looks_like_one(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
    except OSError:
        return False
    text = decode(start)
    return path.stem.lower().endswith(".spec") or (path.suffix.lower() != ".json" and bool(_TOP_KEY.search(text)))
