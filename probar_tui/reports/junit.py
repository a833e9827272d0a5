"""Results as JUnit XML."""

import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from probar_tui.core.errors import Problem, short_path
from probar_tui.core.text import printable
from probar_tui.playbook.discover import Reviewed
from probar_tui.reports.runs import closing_lines, full_message, title
from probar_tui.runner.results import RunResult


def _xml(text: str) -> str:
    """XML cannot hold control codes or these two non-characters, even escaped."""
    return printable(text).translate({0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD})


def runs_junit(runs: Sequence[RunResult], not_run: Sequence[Problem] = (), *, fail_on_flaky: bool = False) -> str:
    """A suite for each run and a case for each step. A run that is not a clean pass has at least one failure."""
    root = Element("testsuites", name="probar")
    for run in runs:
        # CI tells cases apart by their class and their name.
        label = _xml(title(run))
        suite = SubElement(root, "testsuite", name=label, file=_xml(short_path(run.playbook)))
        for number, step in enumerate(run.steps, 1):
            name = step.id if re.match(r"\d+\. ", step.id) else f"{number}. {step.id}"
            case = SubElement(suite, "testcase", classname=label, name=_xml(name))
            case.set("time", f"{step.duration_ms / 1000:.3f}")
            if step.status != "passed":
                tag = "failure" if step.status == "failed" else "skipped"
                outcome = SubElement(case, tag, message=_xml(step.message), type=step.status)
                outcome.text = _xml(f"{full_message(step)}\nat {step.where}")
        if run.status == "flaky" and run.trouble:
            # Surefire's element, which CI shows as flaky and not as failed.
            case = SubElement(suite, "testcase", classname=label, name="first attempt", time="0")
            outcome = SubElement(case, "failure" if fail_on_flaky else "flakyFailure", type="flaky")
            outcome.set("message", _xml(run.trouble.message))
            outcome.text = _xml(f"{full_message(run.trouble)}\nat {run.trouble.where}")
        if run.status == "incomplete":
            case = SubElement(suite, "testcase", classname=label, name="complete", time="0")
            message = "The run was stopped, or a step was skipped, retried, unverified or unsupported."
            SubElement(case, "failure", message=message, type="incomplete")
        SubElement(suite, "system-out").text = _xml(
            "\n".join(line.plain.strip() for line in closing_lines(run)).strip()
        )
    for problem in not_run:
        case = SubElement(SubElement(root, "testsuite", name="not run"), "testcase", name="start", time="0")
        SubElement(case, "failure", message=_xml(str(problem))).text = _xml(problem.hint)
    return _document(root)


def reviews_junit(reviews: Sequence[Reviewed]) -> str:
    files = {short_path(review.path): review.errors for review in reviews if review.playbooks or review.errors}
    return checks_junit(
        "validate", {name: [f"{error} {error.hint}" for error in errors] for name, errors in files.items()}
    )


def checks_junit(
    name: str, failures: Mapping[str, Sequence[str]], notes: Mapping[str, Sequence[str]] | None = None
) -> str:
    """A case for each thing checked, which fails if it has any failure listed."""
    root = Element("testsuites", name="probar")
    suite = SubElement(root, "testsuite", name=name)
    for subject, wrongs in failures.items():
        case = SubElement(suite, "testcase", classname=name, name=_xml(subject), time="0")
        if wrongs:
            SubElement(case, "failure", message=_xml(wrongs[0])).text = _xml("\n".join(wrongs))
        if notes and notes.get(subject):
            SubElement(case, "system-out").text = _xml("\n".join(notes[subject]))
    return _document(root)


def _document(root: Element) -> str:
    for element in (root, *root):
        cases = list(element.iter("testcase"))
        element.set("tests", str(len(cases)))
        element.set("failures", str(len(list(element.iter("failure")))))
        element.set("skipped", str(len(list(element.iter("skipped")))))
        element.set("errors", "0")
        element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True)
    return xml.decode() + "\n"
