"""The SQL parser's speed and accuracy beside its peers', and how it scales.

    python benchmarks/sql.py [peers] [ratio] [log] [growth] [stream] [startup] [cores] [--small]

The peers are installed into an environment of their own, in the user's cache folder. The corpus is
read from LINEAGE_SHARED, by default ../shared. Exits with 1 if a target is missed.
Each part takes up to about three minutes.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sqlglot

from spark_lineage import parse_sql
from spark_lineage.model import Resolver
from spark_lineage.sources.readers.options import FileOptions
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.repository.schema.tables import Schema

HERE = Path(__file__).resolve().parent
CORPUS = Path(os.environ.get("LINEAGE_SHARED") or HERE.parents[1] / "shared") / "corpus"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
COMMAND = [str(Path(sys.executable).with_name("spark-lineage")), "parse"]
DIALECTS = ("hive", "impala", "spark")
PEERS = {
    "datahub": "acryl-datahub[sql-parser]",
    "sqllineage": "sqllineage",
    "openlineage-sql": "openlineage-sql",
}


def verdict(figure, met, target):
    print(f"{figure}  [{'met' if met else 'MISSED'}: {target}]", flush=True)
    return met


def corpus(dialect):
    lines = (CORPUS / f"{dialect}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def prepared(case):
    """The case with what the peers cannot work out from its DDL."""
    schema = Schema(Resolver())
    schema.add(case["setup"], SourceFile(None, FileOptions(case["dialect"], "default", {})))
    tables = filter(None, map(schema.lookup, schema))
    database = ["default", *re.findall(r"^USE `?(\w+)`?;$", case["setup"], re.M | re.I)][-1]
    first = parse_sql(case["sql"], case["dialect"], case["setup"])[:1]
    return {
        **case,
        "database": database,
        "tables": {
            table.dataset.name: {f.name: f.type or "string" for f in table.dataset.schema}
            for table in tables
            if table.dataset.schema
        },
        "labels": [c.path[0] for process in first for c in process.columns if not c.dataset],
    }


def peers_python():
    home = CACHE / "spark-lineage-benchmarks" / "sql-peers"
    python, ready = home / "bin" / "python", home / "ready"
    if not ready.exists():
        print(f"installing the peers into {home}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS.values()], check=True)
        ready.touch()
    return python


def exactly_right(cases, predictions, folder):
    files = {folder / "cases.jsonl": cases, folder / "predictions.jsonl": predictions}
    for file, records in files.items():
        file.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    score = subprocess.check_output([sys.executable, CORPUS / "score.py", *files], text=True)
    return re.search(r"statements exactly right: (\S+)", score)[1]


def peers(folder, small):
    by_dialect = {d: corpus(d)[:: 10 if small else 1] for d in DIALECTS}
    cases = [prepared(case) for dialect in DIALECTS for case in by_dialect[dialect]]
    (folder / "prepared.json").write_text(json.dumps(cases), "utf-8")
    print("Statements per CPU second with schemas loaded, and statements exactly right")
    print(f"{'':16}{'TPC-DS':>9}{'all':>9}" + "".join(f"{d:>9}" for d in DIALECTS))
    for tool in ("spark-lineage", "sqlglot.parse", "sqlglot.lineage", *PEERS):
        python, passes = (peers_python(), "1") if tool in PEERS else (sys.executable, "3")
        command = [python, HERE / "sql_tools.py", tool, folder / "prepared.json", passes]
        quiet = {**os.environ, "DATAHUB_TELEMETRY_ENABLED": "false", "RUST_BACKTRACE": "0"}
        result = json.loads(subprocess.check_output(command, env=quiet))
        timed = zip(result["seconds"], cases, strict=True)
        tpcds = statistics.mean(seconds for seconds, case in timed if "tpcds" in case["tags"])
        scores = [
            "-" if tool == "sqlglot.parse" else exactly_right(own, result["predictions"], folder)
            for own in by_dialect.values()
        ]
        speeds = f"{1 / tpcds:9.1f}{1 / statistics.mean(result['seconds']):9.1f}"
        print(
            f"{tool:16}{speeds}{''.join(f'{s:>9}' for s in scores)}  {result['version']}",
            flush=True,
        )
    return True


def ratio(folder, small):
    """Whole passes, taken in turn in one process, so that both meet the same machine."""
    queries = [case["sql"] for case in corpus("spark") if "tpcds" in case["tags"]]
    schema = (CORPUS / "tpcds_schema.sql").read_text(encoding="utf-8")

    def seconds(work):
        started = time.process_time()
        for query in queries:
            work(query)
        return time.process_time() - started

    def bare(query):
        sqlglot.parse(query, "spark")

    def whole(query):
        for process in parse_sql(query, schema=schema):
            process.to_dict()

    passes = [(seconds(bare), seconds(whole)) for _ in range(4 if small else 16)][1:]
    floor, ours = (sum(column) for column in zip(*passes, strict=True))
    figure = f"TPC-DS, text to dictionaries: {ours / floor:.2f} times the bare parse"
    return verdict(figure, ours <= 1.6 * floor, "1.6")


def query_log(count, shapes):
    """TPC-DS's queries as inserts, and short ones. Each statement has literals of its own."""
    rng = random.Random(0)
    queries = [case["sql"] for case in corpus("spark") if "tpcds" in case["tags"]]
    bodies = [query.partition(" AS")[2].strip().rstrip(";") for query in queries]
    operand = re.compile(r"(?i)(?:[=<>]|between|and) (\d+(?![\w.])|'[\w -]*')")

    def other(found):
        number = rng.randrange(10 ** rng.randrange(1, 7))
        return found[0].removesuffix(found[1]) + (
            f"'v{number}'" if "'" in found[1] else str(number)
        )

    long = [f"INSERT INTO mart.t{n} {bodies[n % len(bodies)]}" for n in range(shapes)]
    short = [
        f"INSERT INTO mart.t{n} SELECT ss_item_sk, sum(ss_quantity) AS sold FROM store_sales "
        f"JOIN item ON ss_item_sk = i_item_sk WHERE i_brand = 'x' AND ss_store_sk = 1 GROUP BY 1"
        for n in range(shapes)
    ]
    return {
        name: [operand.sub(other, rng.choice(texts)) for _ in range(count)]
        for name, texts in (("TPC-DS", long), ("short", short))
    }


def log(folder, small):
    """From one text to each tool's own objects. The peer is given the statements one by one."""
    count, shapes = (10_000, 100) if small else (100_000, 1_000)
    schema = (CORPUS / "tpcds_schema.sql").read_text(encoding="utf-8")
    met = []
    for name, texts in query_log(count, shapes).items():
        (folder / "log.json").write_text(json.dumps(texts), "utf-8")
        command = [peers_python(), HERE / "sql_log_peer.py", folder / "log.json"]
        theirs, refused = json.loads(subprocess.check_output(command))
        script = ";\n".join(texts)
        started = time.process_time()
        processes = parse_sql(script, schema=schema)
        ours = time.process_time() - started
        assert [process.operation for process in processes] == ["INSERT"] * count
        del processes
        figure = f"{count:,} {name} statements in {shapes:,} shapes: {ours:.1f} CPU s; "
        figure += f"openlineage-sql {theirs:.1f}, which refused {refused:,}"
        met.append(verdict(figure, ours < theirs, "faster"))
    return all(met)


def statements(count):
    return "".join(
        f"INSERT INTO mart.t{i % 997} SELECT a.k, sum(a.v * {i}) AS total, max(b.w) AS top\n"
        f"FROM raw.a{i % 101} a JOIN raw.b b ON a.k = b.k WHERE b.w > {i} GROUP BY a.k;\n"
        for i in range(count)
    )


def columns(count):
    names = [f"c{i}" for i in range(count)]
    return (
        f"CREATE TABLE wide ({', '.join(f'{name} int' for name in names)});"
        f"CREATE TABLE copy AS SELECT {', '.join(f'{name} + 1 AS {name}' for name in names)} "
        "FROM (SELECT * FROM wide) w"
    )


def depth(count):
    steps = [f"s{i + 1} AS (SELECT k, v + {i} AS v FROM s{i} WHERE k > {i})" for i in range(count)]
    return f"CREATE TABLE deep AS WITH {', '.join(steps)} SELECT * FROM s{count}"


def branches(count):
    selects = [f"SELECT k, v FROM part{i}" for i in range(count)]
    return f"CREATE TABLE whole AS {' UNION ALL '.join(selects)}"


def cpu_seconds(text):
    started = time.process_time()
    for process in parse_sql(text):
        assert process.operation != "UNKNOWN", process.gaps
        process.to_dict()
    return time.process_time() - started


def growth(folder, small):
    met = []
    for shape, size in ((statements, 500), (columns, 500), (depth, 50), (branches, 200)):
        size //= 5 if small else 1
        few, many = (min(cpu_seconds(shape(n)) for _ in range(3)) for n in (size, 10 * size))
        figure = f"{shape.__name__} from {size} to {10 * size}: {few:.3f} to {many:.3f} CPU s"
        met.append(verdict(f"{figure}, {many / few:.1f} times", many / few <= 12.5, "about 12"))
    return all(met)


def shell(folder, *arguments):
    """Wall seconds, peak megabytes of the largest process, and lines printed."""
    started = time.perf_counter()
    with subprocess.Popen([*COMMAND, *arguments], cwd=folder, stdout=subprocess.PIPE) as child:
        lines = sum(chunk.count(b"\n") for chunk in iter(lambda: child.stdout.read(1 << 16), b""))
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    unit = 1 if sys.platform == "darwin" else 1 << 10
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e6, lines


def stream(folder, small):
    count = 5_000 if small else 100_000
    (folder / "log.sql").write_text(statements(count))
    seconds, megabytes, lines = shell(folder, "log.sql", "--format", "json")
    assert lines == count
    figure = f"{count:,} statements in one file: {seconds:.1f} s, {megabytes:.0f} MB"
    return verdict(figure, megabytes < 500, "500 MB")


def startup(folder, small):
    (folder / "small.sql").write_text(statements(3))
    bare = [sys.executable, "-c", "import sqlglot; sqlglot.parse('SELECT 1', 'spark')"]
    # pip compiles what it installs, but not a checkout.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    shell(folder, "small.sql")
    ours, floor = [], []
    for _ in range(3 if small else 11):
        ours.append(shell(folder, "small.sql")[0])
        started = time.perf_counter()
        subprocess.run(bare, check=True)
        floor.append(time.perf_counter() - started)
    seconds = statistics.median(ours)
    figure = f"one small file: {seconds:.2f} s; sqlglot alone {statistics.median(floor):.2f} s"
    return verdict(figure, seconds < 0.5, "0.5 s")


def cores(folder, small):
    queries = [case["sql"] for case in corpus("spark") if "tpcds" in case["tags"]]
    count = 200 if small else 2_000
    (folder / "many").mkdir()
    for index in range(count):
        (folder / "many" / f"{index}.sql").write_text(queries[index % len(queries)])
    options = ("many", "--schema", CORPUS / "tpcds_schema.sql", "--format", "json")
    one, every = (shell(folder, *options, "--set", f"workers={n}")[0] for n in (1, 0))
    print(f"{count:,} TPC-DS files: {one:.1f} s on one core, {every:.1f} s on {os.cpu_count()}")
    return True


def main():
    parts = {part.__name__: part for part in (peers, ratio, log, growth, stream, startup, cores)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--small", action="store_true", help="a quick trial, not for figures")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"there is no part named {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder), args.small) for name in args.parts or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
