"""What a reading of a repository retires, and above all what it must not."""

import json
import shutil
from pathlib import Path

import pytest

from spark_lineage.store import Store
from spark_lineage.store.reading.history import moments
from spark_lineage.store.reading.search import search
from spark_lineage.store.values import now
from tests.sources.repository.helpers import parse, run, write
from tests.store.repositories import copying, current, sync, written
from tests.support.stores import about, copy, history_of, reached

pytestmark = pytest.mark.slow

A, B, C = (copying(f"mart.{name}") for name in "abc")
SPARK = "spark.table('raw.a').select('x').write.saveAsTable('mart.a')\n"
WORKFLOW = """<workflow-app xmlns="uri:oozie:workflow:0.5" name="w"><start to="a"/>
<action name="a"><distcp xmlns="uri:oozie:distcp-action:0.2"><arg>s3://a/in</arg><arg>s3://a/out</arg>
</distcp><ok to="end"/><error to="end"/></action><end name="end"/></workflow-app>"""


@pytest.fixture
def url(tmp_path, monkeypatch):
    (tmp_path / "shop/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    return f"sqlite:///{tmp_path}/lineage.db"


def edit(**files):
    """`etl__a_sql` stands for etl/a.sql."""
    names = (".".join(name.replace("__", "/").rsplit("_", 1)) for name in files)
    write(Path.cwd(), dict(zip(names, files.values(), strict=True)))


def test_a_file_retires_what_it_dropped_and_history_keeps_it(url):
    edit(job_sql=A + B, other_sql=C)
    sync(url, flag=None)
    before = now()
    edit(job_sql=copying("mart.a", verb="INSERT OVERWRITE"))
    Path("other.sql").unlink()
    assert "retired 2 processes no longer declared" in sync(url, flag=None).stderr
    assert written(url) == ["mart.a", "mart.c"]
    assert written(url, before) == ["mart.a", "mart.b", "mart.c"]
    with Store(url) as store, store.view() as view:
        assert len(moments(view)) == 2
        assert search(view, "mart.b")["total"] == 0
        assert search(view, "mart.b", deleted=True)["results"][0]["retired"]
        gone = next(
            each for each in search(view, "job", deleted=True)["results"] if "retired" in each
        )
        assert [each["change"] for each in history_of(store, gone["id"])["changes"]] == ["RETIRED"]
        assert "retired" not in about(store, "job.sql")
    edit(job_sql=A + B)
    sync(url)
    assert written(url) == ["mart.a", "mart.b"]


def test_sync_keeps_to_its_paths(url):
    names = ["etl/a.sql", "etl/b.hql", "etl2/c.sql", "etl/.drafts/d.sql", "etl/e.txt", "etl/f.sql"]
    write(Path.cwd(), {name: copying(f"mart.{Path(name).stem}") for name in names})
    sync(url, *names)
    for name in names[:3]:
        Path(name).unlink()
    assert "no such file" in sync(url, "typo", status=2).stderr
    sync(url, "etl/*.sql")
    assert written(url) == [f"mart.{name}" for name in "bcdef"]
    sync(url, "etl", "--set", "exclude=etl/f.sql")
    assert written(url) == [f"mart.{name}" for name in "cdef"]
    sync(url, "etl2")
    assert written(url) == [f"mart.{name}" for name in "def"]
    assert "needs a repository's files, and a store" in run("parse", ".", "--sync").stderr


@pytest.mark.parametrize(
    ("name", "sound", "damaged"),
    [
        ("job.sql", A + B, A + "INSERT INTO mart.b SELECT FROM ("),
        ("job.sql", A + B, b"\0\1\2" * 50),
        ("job.sql", A + B, b"\0" * 300),
        ("job.sql", A + B, A + copying("${db}.b")),
        ("job.sql", A + B, "{% if %}" + A),
        ("job.py", SPARK, SPARK + "def broken(:"),
        ("job.py", SPARK, "def broken(:"),
        ("job.py", SPARK, "import os\n" + SPARK.replace("'mart.a'", "os.environ['T']")),
        ("job.sh", f'hive -e "{A}"', f'hive -e "{A}'),
        ("job.sh", f'hive -e "{A}"', "hive -f missing.sql"),
        ("job.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": SPARK}]}), '{"cel'),
        ("workflow.xml", WORKFLOW, WORKFLOW[:200]),
        ("workflow.xml", WORKFLOW, "<<<<<<< HEAD"),
    ],
)
def test_what_cannot_be_read_or_is_held_back_retires_nothing(url, name, sound, damaged):
    write(Path.cwd(), {name: sound, "other.sql": C})
    sync(url)
    before = written(url)
    assert len(before) > 1
    write(Path.cwd(), {name: damaged})
    sync(url, status=None)
    sync(url, status=None)
    assert set(before) <= set(written(url))
    Path(name).unlink()
    sync(url)
    assert written(url) == ["mart.c"]


def test_a_broken_file_retires_nothing_in_the_files_that_need_it(url):
    edit(job_py="from helper import save\nsave()", helper_py=f"def save():\n    {SPARK}")
    edit(dbt__dbt_project_yml="name: shop", dbt__models__m_sql="select x from raw.a")
    sync(url, ".", "--database", "mart")
    assert written(url) == ["mart.a", "mart.m"]
    edit(helper_py="def save(:", dbt__dbt_project_yml="name: [")
    sync(url, ".", "--database", "mart", status=None)
    assert written(url) == ["mart.a", "mart.m"]


def test_a_doubt_that_a_file_always_had_keeps_nothing(url):
    lasting = copying("${db}.z") + "SELECT FROM (;\n"
    edit(job_sql=A + B + lasting)
    sync(url, status=1)
    edit(job_sql=A + lasting)
    sync(url, status=1)
    assert written(url) == ["mart.a"]


def test_a_broken_statement_does_not_lose_its_edges_to_the_next(url):
    second = copying("mart.a", "raw.b")
    edit(job_sql=A + second)
    sync(url)
    edit(job_sql="INSERT INTO mart.a SELECT FROM (;\n" + second)
    assert "kept 1 process that may be in" in sync(url, status=1).stderr
    with Store(url) as store:
        assert reached(store, "mart.a") == {"raw.a", "raw.b"}


def test_a_called_file_stays_while_anything_calls_it(url):
    edit(a_sh="hive -f load.sql", b_sh="hive -f load.sql", load_sql=A)
    sync(url)
    edit(a_sh="echo done")
    sync(url, "a.sh")
    assert written(url) == ["mart.a"]
    Path("load.sql").unlink()
    sync(url)
    assert written(url) == []


def test_one_project_never_retires_or_replaces_another_s(url):
    for project, source in (("one", "raw.a"), ("two", "raw.b"), ("one", "raw.a")):
        edit(job_sql=copying("mart.a", source) + copying(f"mart.{project}"))
        sync(url, ".", "--set", f"project={project}")
    assert written(url) == ["mart.a", "mart.a", "mart.one", "mart.two"]
    Path("job.sql").unlink()
    sync(url, ".", "--set", "project=one")
    assert written(url) == ["mart.a", "mart.two"]
    with Store(url) as store:
        assert reached(store, "mart.a") == {"raw.b"}
    assert run("retire", "--store", url).stdout == "two: 2 processes\n"
    assert run("retire", "--store", url, "--project", "two").status == 2
    assert (
        "Retired 2 processes" in run("retire", "--store", url, "--project", "two", "--yes").stderr
    )
    assert written(url) == []


def test_a_clone_is_the_project_that_its_remote_names(url, monkeypatch):
    edit(job_sql=A + B)
    sync(url)
    remote = '[remote "origin"]\n\turl = https://me:token@example.org/data/shop.git\n'
    write(Path("../build-17"), {".git/config": remote, "job.sql": A})
    monkeypatch.chdir("../build-17")
    sync(url)
    assert written(url) == ["mart.a"]


@pytest.mark.parametrize("in_git", [True, False])
def test_another_working_folder_doubles_nothing(url, monkeypatch, in_git):
    top = Path.cwd()
    if not in_git:
        shutil.rmtree(".git")
    edit(etl__a_sql=A, etl__b_sql=B, other__c_sql=C)
    sync(url)
    for folder, path in (("etl", "."), ("..", "shop/etl"), ("other", top / "etl"), ("etl", "..")):
        monkeypatch.chdir(top / folder)
        sync(url, path)
        assert written(url) == ["mart.a", "mart.b", "mart.c"]
    (top / "etl/b.sql").unlink()
    monkeypatch.chdir(top.parent)
    sync(url, "shop")
    assert written(url) == ["mart.a", "mart.c"]


def test_a_link_of_another_name_is_the_same_project(url, monkeypatch):
    edit(job_sql=A)
    Path(".git/config").touch()
    sync(url)
    Path("../current").symlink_to(Path.cwd())
    monkeypatch.chdir("..")
    sync(url, "current")
    assert written(url) == ["mart.a"]


def test_nothing_declared_retires_what_was_observed(url):
    edit(etl__job_sql=A)
    [declared] = parse(".").processes
    observed = copy("raw.b", "mart.a", 1)
    assert observed.id == declared.id
    with Store(url) as store:
        store.add([observed])
        sync(url)
        Path("etl/job.sql").unlink()
        sync(url)
        assert reached(store, "mart.a") == {"raw.b"}
        assert "retired" not in about(store, observed.id) | about(store, "mart.a")


def test_standard_input_retires_nothing(url):
    for text in (A, B):
        assert run("parse", "-", "--to", url, stdin=text).status == 0
    sync(url)
    assert written(url) == ["mart.a", "mart.b"]
    assert run("retire", "--store", url, "--unscoped", "--yes").stdout == "<stdin>: 2 processes\n"
    assert written(url) == []


@pytest.mark.parametrize("altering", ["create.sql", "alter.sql"])
def test_an_edit_before_an_alter_rolls_nothing_back(url, altering):
    for definition in ("(x int COMMENT 'pii')", "(x int)"):
        files = {"create.sql": f"CREATE TABLE raw.a {definition};\n", "report.sql": A}
        files[altering] = files.get(altering, "") + "ALTER TABLE raw.a ADD COLUMNS (y int);"
        write(Path.cwd(), files)
        sync(url)
    edit(create_sql=files["create.sql"].replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS"))
    sync(url, "create.sql")
    with Store(url) as store:
        found = [(each["name"], each["comment"]) for each in about(store, "raw.a")["columns"]]
        assert found == [("x", None), ("y", None)]
        assert "column y" in history_of(store, "raw.a")["versions"][0]["facts"]


def test_the_same_files_again_change_nothing(new_store_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = new_store_url()
    edit(etl__job_sql="CREATE TABLE raw.a (x int);" + A)
    sync(url, "etl")
    before = current(url)
    sync(url, "etl")
    with Store(url) as store, store.view() as view:
        assert (len(moments(view)), current(url)) == (1, before)
