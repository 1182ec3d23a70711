"""The other end of `running.Driver`."""

import ast
import json
import os
import re
import subprocess
import sys
from pathlib import Path


def new_context(properties):
    from pyspark import SparkConf, SparkContext

    # Started first, or the first session's properties would become the JVM's for good.
    SparkContext._ensure_initialized()
    return SparkContext(conf=SparkConf().setAll(properties.items()))


def new_session(properties):
    from pyspark.sql import SparkSession

    spark = SparkSession(new_context(properties))
    spark._jsparkSession.sessionState()
    return spark


def stop():
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    running = SparkSession._instantiatedSession or SparkContext._active_spark_context
    if running is not None:
        running.stop()


def jvm_pid():
    from pyspark import SparkContext

    return SparkContext._gateway.proc.pid


def workers():
    parent = f"\nPPid:\t{jvm_pid()}\n".encode()
    return [
        int(process.name)
        for process in Path("/proc").iterdir()
        if parent in _read(process / "status") and b"listener.worker" in _read(process / "cmdline")
    ]


def our_live_bytes():
    """The heap taken by the tap's objects and by plans, after a full collection."""
    from pyspark import SparkContext

    jcmd = Path(SparkContext._jvm.System.getProperty("java.home"), "bin/jcmd")
    histogram = subprocess.check_output([jcmd, str(jvm_pid()), "GC.class_histogram"], text=True)
    rows = [row.split() for row in histogram.splitlines() if row]
    ours = [row for row in rows if re.search(r"sparklineage\.|\.QueryExecution$", row[-1])]
    assert ours, histogram[:1000]
    return sum(int(row[2]) for row in ours)


def _read(file):
    try:
        return file.read_bytes()
    except OSError:
        return b""


def evaluate(code, names):
    statements = ast.parse(code).body
    last = statements.pop().value if isinstance(statements[-1], ast.Expr) else ast.Constant(None)
    exec(compile(ast.Module(statements, []), "<test>", "exec"), names)
    return eval(compile(ast.fix_missing_locations(ast.Expression(last)), "<test>", "eval"), names)


def serve():
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            reply = {"value": evaluate(json.loads(line), globals())}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        replies.write(json.dumps(reply, default=str) + "\n")


if __name__ == "__main__":
    serve()
