"""Gives a running session the classes in java/, for the cases that Python alone cannot make."""

import subprocess
import zipfile
from functools import cache
from pathlib import Path

from spark_lineage.listener.build_jar import find_javac
from spark_lineage.listener.installation import pyspark_home

_ONLY_SPARK_4 = ("Constrained.java", "Stateful.java", "Views.java")


def added(spark, folder):
    """Returns the JVM's view, in which the classes then are."""
    spark.sql(f"ADD JAR '{_jar(folder, spark.version)}'")
    return spark._jvm


@cache
def _jar(folder, version):
    sources = Path(__file__).with_name("java").glob("*.java")
    sources = [file for file in sources if version >= "4" or file.name not in _ONLY_SPARK_4]
    options = [
        "-J-XX:TieredStopAtLevel=1",
        "-proc:none",
        "-nowarn",
        "-cp",
        f"{pyspark_home()}/jars/*",
    ]
    subprocess.run([find_javac(), *options, "-d", folder / "classes", *sources], check=True)
    with zipfile.ZipFile(folder / "cases.jar", "w") as jar:
        for file in (folder / "classes").iterdir():
            jar.write(file, file.name)
    return folder / "cases.jar"
