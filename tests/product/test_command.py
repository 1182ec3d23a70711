import re

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import COMMANDS, cli
from spark_lineage.model import Gap, Origin
from spark_lineage.sinks.terminal import describe
from tests.support.builders import process
from tests.support.services import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_a_place_in_the_docs(name):
    result = CliRunner().invoke(cli, [name, "--help"])
    assert (result.exit_code, f" {name} " in result.output) == (0, True)
    assert any(re.search(rf"(spark-lineage |`){name}\b", page.read_text()) for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_text_shows_sources_and_remedies_and_cannot_steer_a_terminal():
    gap = Gap("unknown_schema", "no schema for a.b", "give --schema", Origin("x.sql", 3))
    text = describe(process({"m.t.total\x1b[2J": ["a.b.kg AGGREGATION"]}, gaps=(gap,)))
    assert "\x1b[2J" not in text
    for expected in (
        "total\\x1b[2J",
        "<- a.b.kg",
        "(aggregation)",
        "x.sql:3: no schema",
        "remedy: give --schema",
    ):
        assert expected in text
