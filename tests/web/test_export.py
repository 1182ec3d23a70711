import json
import re
from functools import partial

from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.store import Store
from spark_lineage.store.reading import nodes
from spark_lineage.web.export import page_of
from tests.support.stores import copy
from tests.web import sample


def names_in(page):
    content = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["lineage"]
    return {content["pool"][number]["detail"]["name"] for number in content["states"][-1]["nodes"]}


def test_the_page_is_one_file_in_which_names_are_inert():
    page = page_of(sample.processes(), title=sample.MARKUP)
    assert sample.MARKUP in names_in(page)
    assert "<img" not in page
    assert not re.search(r'<(script|link)[^>]* (src|href)="(?!data:)', page)
    assert "connect-src 'none'" in page


def test_no_lineage_still_makes_a_page():
    assert names_in(page_of([])) == set()


def test_export_of_one_table_holds_only_its_lineage(tmp_path):
    with Store(tmp_path / "lineage.db") as store:
        store.add([copy("raw.a", "mart.b", job="ours"), copy("hr.pay", "hr.tax", job="theirs")])
    file = tmp_path / "out.html"
    result = CliRunner().invoke(cli, ["export", "mart.b.x", "--store", store.url, "-o", str(file)])
    assert result.exit_code == 0, result.output
    assert names_in(file.read_text("utf-8")) == {"raw.a", "ours", "mart.b"}
    assert "hr.pay" not in file.read_text("utf-8")


def test_a_file_that_is_cut_gives_the_true_total(monkeypatch, caplog):
    monkeypatch.setattr(nodes, "everything", partial(nodes.everything, cap=4))
    page = page_of(copy("raw.a", f"mart.t{n}") for n in range(5))
    assert len(names_in(page)) <= 4
    assert '"truncated":true,"total":11' in page
    assert "the store has 11" in caplog.text


def test_parse_writes_the_same_page(tmp_path):
    (tmp_path / "job.sql").write_text("INSERT INTO mart.b SELECT x FROM raw.a")
    result = CliRunner().invoke(cli, ["parse", str(tmp_path / "job.sql"), "--format", "html"])
    assert {"raw.a", "mart.b"} < names_in(result.stdout)
