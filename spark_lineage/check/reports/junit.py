"""JUnit XML: a test case for each finding, and a passing one for each rule that holds."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree import ElementTree

from spark_lineage.check.findings import CheckResult, Finding
from spark_lineage.check.reports.wording import in_full, place, sentence
from spark_lineage.wording import visible


def render(result: CheckResult) -> str:
    root = ElementTree.Element("testsuites", name="spark-lineage")
    unchanged = ["no change"] if result.base and not result.changes else []
    broken = {finding.kind for finding in result.violations}
    held = [rule for rule in dict.fromkeys(result.rules) if rule not in broken]
    root.append(_suite("changes", result.changes, unchanged, result.folder))
    root.append(_suite("policy", result.violations, held, result.folder))
    root.append(_coverage(result))
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _coverage(result: CheckResult) -> ElementTree.Element:
    """What the check could not see is skipped."""
    count = str(len(result.unseen))
    suite = ElementTree.Element(
        "testsuite", name="coverage", tests=count, failures="0", errors="0", skipped=count
    )
    for words in result.unseen:
        case = ElementTree.SubElement(suite, "testcase", classname="coverage", name=words)
        ElementTree.SubElement(case, "skipped", message=words)
    said = "\n".join([*result.advice, result.coverage.summary()])
    ElementTree.SubElement(suite, "system-out").text = said
    return suite


def _suite(
    name: str, findings: Sequence[Finding], passed: Sequence[str], folder: str
) -> ElementTree.Element:
    suite = ElementTree.Element(
        "testsuite",
        name=name,
        tests=str(len(findings) + len(passed)),
        failures=str(sum(finding.fails for finding in findings)),
        errors="0",
        skipped=str(sum(finding.accepted is not None for finding in findings)),
    )
    for rule in passed:
        ElementTree.SubElement(suite, "testcase", classname=name, name=visible(rule))
    seen: dict[tuple[str, str], int] = {}
    for finding in findings:
        # GitLab shows only the first of the cases that share a name.
        key = finding.kind, finding.subject
        seen[key] = seen.get(key, 0) + 1
        label = visible(finding.subject) + (f" ({seen[key]})" if seen[key] > 1 else "")
        case = ElementTree.SubElement(suite, "testcase", classname=visible(key[0]), name=label)
        if finding.origin and finding.origin.file:
            case.set("file", visible(folder + finding.origin.file))
            case.set("line", str(finding.origin.line or 1))
        text = f"{place(finding.origin)}\n{in_full(finding)}".lstrip()
        if finding.accepted is not None:
            ElementTree.SubElement(case, "skipped", message=visible(finding.accepted))
        elif finding.fails:
            ElementTree.SubElement(case, "failure", message=sentence(finding)).text = text
        else:
            ElementTree.SubElement(case, "system-out").text = text
    return suite
