import random
import subprocess
import sys

import jinja2
import pytest

from spark_lineage import parse_sql
from spark_lineage.model import Origin
from spark_lineage.model.symbols import shown
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.options import FileOptions
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.readers.templates import rendered
from tests.sources.repository.helpers import edges, parse, reasons


def render(*chunks, **variables):
    file = SourceFile("t.sql", FileOptions("spark", "default", variables))
    gaps, lost = [], []
    pieces = (MappedText.copied(chunk, Origin("t.sql", 1, 1)) for chunk in chunks)
    text = "".join(piece.text for piece in rendered(pieces, file, gaps, lost))
    return shown(text), gaps + lost


@pytest.mark.parametrize(
    ("template", "variables", "text"),
    [
        ("{{ ds[:4] }}_{{ ds.replace('-', '') }}", {"ds": "2031-09-01"}, "2031_20310901"),
        ("{{ params.get('zone', 'raw') }}", {}, "raw"),
        ("{{ params.get('zone', 'raw') }}", {"zone": "gold"}, "gold"),
        ("{{ dag_run.conf['zone'] }} {{ a.b }}", {"zone": "x", "a": "1", "a.b": "2"}, "x 2"),
        ("{{ hive-db }} {{ f(ds, -7) }}", {"hive-db": "x", "f(ds, -7)": "y"}, "x y"),
        ("{{ range }}", {"range": "week"}, "week"),
        ("{% if x %}a{% else %}b{% endif %}", {"x": "False"}, "b"),
        ("{% if not x and n == 3 and n > 2 %}a{% endif %}", {"x": "0", "n": "3"}, "a"),
        ("{% if x == true and n in [1, 3] %}a{% endif %}", {"x": "true", "n": "3"}, "a"),
        ("{{ n + 1 }} {{ n * 2 }} {{ '%02d' % n }} {{ n ~ n }}", {"n": "3"}, "4 6 03 33"),
        ("{% for i in range(n) %}{{ i }}{% endfor %}", {"n": "3"}, "012"),
        (
            "{% for c in cs %}{{ c }}{% endfor %} {{ cs | join('+') }}",
            {"cs": '["a","b"]'},
            "ab a+b",
        ),
        ("{% if false and x %}a{% elif x or true %}b{% endif %}", {}, "b"),
        ("{% macro m(a, b) %}{{ a }}{{ b }}{% endmacro %}{{ m(1) }}", {}, "1"),
        ("{% for c in 'ab' %}{{ c }}{{ ',' if not loop.last }}{% endfor %}", {}, "a,b"),
        ("{{ ('a' if false) | default('b') }}{{ ('a' if false) ~ 'c' }}", {}, "bc"),
        ("{% raw %}{{ x }}{% if %}{% endraw %}", {}, "{{ x }}{% if %}"),
    ],
)
def test_what_is_known_is_rendered(template, variables, text):
    assert render(template, **variables) == (text, [])


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("x", "${x}"),
        ("params['x'] | lower", "${params.x}"),
        ("macros.ds_add(ds, -7)", "${macros.ds_add(ds, -7)}"),
        ("year - 1", "${(year - 1)}"),
        ("x[:4]", "${x[:4]}"),
        ("x | length", "${x | length}"),
        ("2 | no_such_filter", "${2 | no_such_filter}"),
        ("'t_' + x", "t_${x}"),
        ("('t_' ~ x) | upper", "T_${x}"),
        ("'%s_%s' % (x, 'a')", "${x}_a"),
        ("'{}.t'.format(x)", "${x}.t"),
        ("'.'.join([x, 't'])", "${x}.t"),
        ("({'a': 1}).b", "${b}"),
    ],
)
def test_what_is_unknown_is_a_symbol(expression, text):
    assert render(f"{{{{ {expression} }}}}") == (text, [])


def test_symbols_differ_with_their_arguments_and_do_not_show_them():
    text, _ = render("{{ f('hunter2') }} {{ f('hunter3') }} {{ ('t' ~ x) | replace('7', '') }}")
    first, second, cut = text.split(" ", 2)
    assert first != second
    assert "hunter" not in text
    assert cut.startswith("${replace(")


@pytest.mark.parametrize(
    "condition",
    ["x", "not x", "x == 'a'", "x is defined", "x and 1", "x | int > 3", "'a' ~ x in ['ab']"],
)
def test_a_condition_on_an_unknown_is_read_as_true_with_a_gap(condition):
    text, [gap] = render(f"\n{{% if {condition} %}}a{{% else %}}b{{% endif %}}")
    assert (text, gap.reason, gap.subject, gap.origin.line) == ("\na", "unbound_variable", "x", 2)


@pytest.mark.parametrize("variables", [{}, {"pairs": "not a list"}])
def test_a_loop_over_an_unknown_runs_once_with_a_gap(variables):
    text, [gap] = render("{% for k, v in pairs %}{{ k }}={{ v }}{% endfor %}", **variables)
    assert (text, gap.reason, gap.subject) == ("${k}=${v}", "unsupported_syntax", "pairs")


@pytest.mark.parametrize(
    "sql",
    [
        """select '{"a":{"b":1}}', '{{1,2},{3,4}}', '{{ "a": 1 }}', '{{a}'""",
        "select 1 where a like '{%' or a like '%}' or a like '{%if%}' or a like '{% else %}'",
        "select 1 where a like '{%break%}' or a like '{% a b %}'",
        "select 1 where a like '{#%' or a like '%#}' -- {{ not a tag }}",
        "select 1 where a like '{{a%' or a like '%}}'",
    ],
)
def test_braces_in_plain_sql_stay(sql):
    assert render(sql) == (sql, [])
    assert render(sql + "\n{% if true %}{{ x }}{% endif %}", x="1") == (sql + "\n1", [])


def test_plain_sql_is_streamed_and_a_tag_may_span_chunks():
    def chunks():
        yield MappedText.copied("select '{%';", Origin("t.sql", 1, 1))
        raise AssertionError("read too far")

    file = SourceFile("t.sql", FileOptions("spark", "default", {}))
    assert next(rendered(chunks(), file, [], [])).text == "select '{%';"
    assert render("a {{ x\n", "}} b", x="1") == ("a 1 b", [])
    assert render("{% if x %}a\n", "b", "{% endif %}c", x="0") == ("c", [])


def test_plain_sql_does_not_load_jinja(project, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_DISABLED", "true")  # or its YAML file would be read
    project({"a.sql": """create table t as select a from s where j like '{%' or j = '{{1}}'"""})
    code = (
        "import sys; from tests.sources.repository.helpers import parse\n"
        "assert parse('a.sql').records and not {'jinja2', 'yaml'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path}\n{code}"], check=True
    )


LINES = """{% macro load(t) %}
insert into {{ t }} (a)
select a from src;
{% endmacro -%}
{# a comment
   of two lines -#}
{% for t in ['x', 'y'] -%}
  create table {{ t }} as select id
  {%- for c in ['p', 'q'] -%}
    , {{ c }}
  {%- endfor %}
    , last from src;
{%- endfor %}
{{ load('z') }}
select a from after
"""


def test_statements_and_columns_keep_their_lines():
    processes = parse_sql(LINES)
    assert [p.origin.line for p in processes] == [8, 8, 2, 15]
    lines = {c.path[0]: c.origin.line for c in processes[1].columns}
    assert lines == {"id": 8, "p": 10, "q": 10, "last": 12}


def _random_template(rng, depth=0):
    def tag(text, edges="{%%}"):
        return f"{edges[:2]}{rng.choice(['', '-'])} {text} {rng.choice(['', '-'])}{edges[2:]}"

    parts = []
    for _ in range(rng.randint(1, 4)):
        kind = rng.randrange(8 if depth < 3 else 3)
        inner = _random_template(rng, depth + 1) if kind > 2 else ""
        value = rng.choice(
            ["n + 1", "w | upper", "w[1:] ~ n", "[n, 2] | join('_')", "0 or w", "w if n"]
        )
        parts.append(
            [
                rng.choice([" @ ", "\n@\n", " \n @"]),
                tag(value, "{{}}"),
                " " + tag("note", "{##}"),
                tag("for n in range(2)") + inner + tag("endfor"),
                tag("if n > 0 and w") + inner + tag("else") + " @ " + tag("endif"),
                tag("set s") + inner + tag("endset") + tag("s | trim", "{{}}"),
                tag("macro m(n)") + inner + tag("endmacro") + tag("m(1)", "{{}}"),
                tag("filter lower") + inner + tag("endfilter"),
            ][kind]
        )
    return "".join(parts)


@pytest.mark.parametrize("seed", range(40))
def test_random_templates_render_as_in_jinja(seed):
    template = "{% set n = 0 %}{% set w = 'ab' %}" + _random_template(random.Random(seed))
    expected = jinja2.Environment(keep_trailing_newline=True).from_string(template).render()
    text, gaps = render(template)
    assert (text.split(), gaps) == (expected.split(), [])


DOUBLING = (
    "{% set n = namespace(v=START) %}{% for _ in range(99) %}{% set n.v = NEXT %}{% endfor %}"
)


@pytest.mark.parametrize(
    "runaway",
    [
        "{% for i in range(10**9) %}select 1;{% endfor %}",
        "{% for i in range(9999) %}{% for j in range(9999) %}{% endfor %}{% endfor %}",
        "{% for i in range(50000) %}"
        + "select a from a_table_with_a_long_name;" * 9
        + "{% endfor %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% macro m(n) %}{% if n %}{{ m(n-1) }}{{ m(n-1) }}{% endif %}{% endmacro %}{{ m(40) }}",
        "{% for i in [1] recursive %}{{ loop([1, 2]) }}{% endfor %}",
        *(
            f"{{{{ {expression} }}}}"
            for expression in (
                *("'x' * 10**9", "[1] * 10**9", "9 ** (9 ** 9)", "1 | round(10**9, 'ceil')"),
                *("'x' | center(10**9)", "'x'.ljust(10**9)", "'x'.zfill(10**9)"),
                *("'%999999999s' % 'x'", "'%*s' % (10**9, 'x')", "'%999999999s' | format('x')"),
                *(
                    "'{:>999999999}'.format(1)",
                    "'{:{}}'.format(1, 10**9)",
                    "'a\nb' | indent(10**9)",
                ),
                *(
                    "['x'] | map('center', 10**9) | list",
                    "[1] | batch(10**9, 0)",
                    "[1] | slice(10**9)",
                ),
                *("('x' * 99999) | replace('x', 'y' * 99999)", "('x' * 99999).join('y' * 99999)"),
                *("'\t'.expandtabs(10**9)", "[[1]] | tojson(10**9)"),
            )
        ),
        *(
            DOUBLING.replace("START", start).replace("NEXT", step) + "{{ n.v }}"
            for start, step in (
                *(("'x'", "n.v ~ n.v"), ("'x'", "n.v + n.v"), ("[1]", "n.v + n.v")),
                *(("[1]", "[n.v, n.v]"), ("1", "(n.v, n.v)"), ("3", "n.v * n.v")),
            )
        ),
    ],
)
def test_a_runaway_is_refused_and_the_rest_is_read(runaway):
    processes = parse_sql(f"select a from first;\n{runaway};\nselect a from last")
    assert {"default.first", "default.last"} <= {d.name for p in processes for d in p.inputs}
    assert [g.origin.line for p in processes for g in p.gaps if g.reason == "too_large"] == [2]


@pytest.mark.parametrize(
    "broken",
    [
        *("{{ 'hunter2' 1 }}", "{{ x + 'hunter2 }}", "{% if 'hunter2' = %}a{% endif %}"),
        *("{% endfor %}", "{% hunter 'hunter2' %}", "{{ 1 / 0 }}", "{{ 'hunter2' + 1 }}"),
        *("{% for 'hunter2' %}a{% endfor %}", "{% set a, b = 'hunter2' %}", "{{ x"),
    ],
)
def test_a_broken_tag_is_a_gap_at_its_line(broken):
    first, *middle, last = parse_sql(f"select a from s;\nselect {broken} from t;\nselect a from u")
    assert (first.gaps, last.gaps, last.inputs[0].name) == ((), (), "default.u")
    gaps = [gap for process in middle for gap in process.gaps]
    assert ("syntax_error", 2) in {(gap.reason, gap.origin.line) for gap in gaps}
    assert "hunter2" not in str([process.to_dict() for process in middle])


@pytest.mark.parametrize(
    "expression",
    ["''.__class__.__mro__", "cycler.__init__.__globals__.os.getcwd()", "x.__class__", "range"],
)
def test_python_is_out_of_reach(expression):
    text, _ = render(f"{{{{ {expression} }}}}")
    assert text.startswith("${")


def test_includes_and_imports(project):
    project(
        {
            "dags/sql/main.sql": "{% from 'lib/m.sql' import cents %}{% set t = 'out' %}\n"
            "{% include 'head.sql' %}\nselect {{ cents('a') }} as c from {% include 'from.sql' %}\n"
            "{% include 'none.sql' ignore missing %}",
            "dags/lib/m.sql": "{% macro cents(c) %}{{ c }} * 100{% endmacro %}",
            "dags/sql/head.sql": "\n\n\ninsert into {{ t }} (c)",
            "dags/sql/from.sql": "src",
        }
    )
    [process] = parse(".").processes
    assert (edges([process]), process.gaps) == ({"default.out.c": ["default.src.a"]}, ())
    assert process.origin[:2] == ("dags/sql/head.sql", 4)
    assert process.columns[0].origin[:2] == ("dags/sql/main.sql", 3)


def test_an_include_stays_inside_the_project_and_ends(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "secret.sql"
    outside.write_text("select a from hunter2")
    project({"a.sql": f"{{% include '{outside}' %}}", "b.sql": "{% include 'b.sql' %}"})
    ran = parse("a.sql")
    assert "outside_project" in reasons(ran.processes)
    assert "hunter2" not in ran.stdout + ran.stderr
    assert "too_large" in reasons(parse("b.sql").processes)
