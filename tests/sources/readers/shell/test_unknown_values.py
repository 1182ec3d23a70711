import pytest

from spark_lineage.sources.readers.steps import Fragment
from tests.sources.readers.shell.helpers import sql, steps, troubles


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('db=$1; hive -e "use $db; use $1; use $2"', ["use ${db}; use ${db}; use ${2}"]),
        ('day=$(date +%F); y=${day:0:4}; hive -e "t_$day t_$y"', ["t_${day} t_${y}"]),
        ('hive -e "t_$(date +%Y) t_$(date +%m)"', ["t_${date} t_${date_2}"]),
        ('db=$STAGE; hive -e "use $db"', ["use ${STAGE}"]),
        ('db=${1:-mart}; hive -e "use $db"', ["use mart"]),
        ('if [ -z "$DB" ]; then DB=mart; fi; hive -e "use $DB"', ["use mart"]),
        ('if [ "x$1" != x ]; then db=$1; else db=mart; fi; hive -e "use $db"', ["use mart"]),
        ('if [ -f x ]; then d=$1; else d=$(date); fi; hive -e "t_$d"', ["t_${d}"]),
        ("if [ -f x ]; then d=1; else d=2; fi; hive -e \"d = '$d'\"", ["d = '${d}'"]),
        ('if [ -f x ]; then a=1; b=2; else a=3; b=4; fi; hive -e "t$a t$b"', ["t1 t2", "t3 t4"]),
        (
            '[ "$1" = x ] && a=1 || a=2; [ "$1" = x ] && b=1 || b=2; hive -e "t$a t$b"',
            ["t1 t1", "t2 t2"],
        ),
        ('case $1 in a) s="q a";; b) s="q b";; esac; hive -e "$s"', ["q a", "q b"]),
        ('case $1 in a|b) hive -e "drop table $1";; esac', ["drop table a", "drop table b"]),
        ('t=a; if [ -f x ]; then t=b; exit 1; fi; hive -e "t $t"', ["t a"]),
        ('f() { if [ -f x ]; then t=a; return; fi; t=b; }; f; hive -e "t $t"', ["t a", "t b"]),
        ('for t in $(list); do hive -e "drop table $t"; done', ["drop table ${t}"]),
        ('i=0; while [ $i -lt $N ]; do hive -e "t_$i"; i=$((i+1)); done', ["t_${i}"]),
        ('while true; do hive -e "q" && break; n=$((n+1)); done', ["q"]),
        (
            'while getopts d: o; do case $o in d) db=$OPTARG;; esac; done; hive -e "use $db"',
            ["use ${db}"],
        ),
        ('load() { hive -e "drop table $1"; }', ["drop table ${load_1}"]),
        ('run() { hive -e "$1"; }; never() { run "drop table t"; }', ["drop table t"]),
        ('retry() { hive -e "$1" || retry "$1"; }; retry "q"', ["q"]),
        (
            'hive -e "show tables" | sed "s/.*/drop table &;/" | hive',
            ["show tables", "drop table ${hive_edited};"],
        ),
    ],
)
def test_what_is_read(script, expected):
    assert sql(script) == expected


@pytest.mark.parametrize(
    "assignment",
    [
        "db=$1",
        "db=$(cat /run/db)",
        "db=${1:-mart}",
        "db=${db:-mart}",
        ": ${db:=mart}",
        'if [ -n "$1" ]; then db=$1; else db=mart; fi',
        "",
    ],
)
def test_a_setting_gives_what_the_script_does_not(assignment):
    assert sql(f'{assignment}\nhive -e "use $db"', db="given") == ["use given"]


def test_the_script_s_own_value_wins():
    assert sql('db=mart; hive -e "use $db"', db="given") == ["use mart"]


def test_statements_that_some_paths_add_are_all_read_once():
    script = 's=""; for n in {1..40}; do [ -d $n ] && s="$s drop table t$n;"; done; hive -e "$s"'
    [text] = sql(script)
    assert text.count("drop table") == 40
    assert not troubles(script)


def test_too_many_readings_are_a_gap():
    choices = "".join(f"[ -f {n} ] && v{n}=a || v{n}=b\n" for n in range(20))
    script = choices + 'hive -e "t ' + " ".join(f"$v{n}" for n in range(20)) + '"'
    assert sql(script) == ["t" + " a" * 20, "t" + " b" * 20]
    assert troubles(script) == [("Unread", "too_large", "run.sh")]


@pytest.mark.parametrize(
    ("script", "subject"),
    [
        ('query=$1; hive -e "$query"', "query"),
        ('hive -e "use a; $BODY"', "BODY"),
        ("generate | beeline -u $URL", "generate"),
        ('impala-shell "$@"', "arguments"),
    ],
)
def test_sql_that_cannot_be_known_is_a_gap(script, subject):
    assert troubles(script) == [("Unread", "unknown_sql", subject)]


@pytest.mark.parametrize(
    "script", ['s="insert into a select * from b"', 'submit "insert into a select * from b"']
)
def test_sql_that_is_not_seen_to_run_is_read_with_a_gap(script):
    [step] = steps(script)
    assert isinstance(step, Fragment)
    assert [gap.reason for gap in step.gaps] == ["not_seen_to_run"]


def test_what_follows_an_exit_is_counted():
    assert troubles("exit 0\nhive -e q") == [("PassedOver", "not_seen_to_run", "run.sh")]


@pytest.mark.parametrize(
    "broken",
    [
        'hive -e "open',
        "if x; then hive -e y",
        "hive -e y )",
        "hive <<E\ninsert into a select `b\nE",
        "insert into a select 1",
    ],
)
def test_a_part_that_cannot_be_parsed_is_a_gap(broken):
    script = f"hive -e first\n{broken}\n"
    assert sql(script)[0] == "first"
    assert "syntax_error" in [reason for _, reason, _ in troubles(script)]


@pytest.mark.parametrize(
    "script",
    [
        's=x; while true; do s="$s$s"; done',
        'f() { f "$1x"; f "$1y"; }; f',
        "for a in {1..900}; do for b in {1..900}; do :; done; done",
        'e=\'eval "$e"\'; eval "$e"',
        "x=" + "$(" * 3000 + ")" * 3000,
        ": " + "{a,b}" * 40,
        "\n" * 250_001,
    ],
    ids=range(7),
)
def test_a_runaway_is_refused(script):
    assert troubles(f"{script}\nhive -e q") == [("Unread", "too_large", "run.sh")]


def test_a_pattern_that_would_backtrack_is_not_followed():
    script = f"echo {'a' * 60} | sed -E 's/(a+)+b/c/' | hive"
    assert troubles(script) == [("Unread", "unknown_sql", "sed")]


@pytest.mark.parametrize(
    "script", ["", "source /opt/env.sh\nmake all", "hive --service metastore", 'echo "open']
)
def test_a_script_with_no_lineage_gives_nothing(script):
    assert steps(script) == []
