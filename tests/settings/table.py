"""Prints docs/settings.md from the settings' own declarations: `make docs`."""

from itertools import groupby

from spark_lineage.settings import base
from spark_lineage.settings.values import declared

INTRODUCTION = """\
# Settings

Each setting has one name in four places. The later place wins.

| Place | `spool` | `atlas.whole_tables` |
|---|---|---|
| File | `spool = "/var/lineage"` | `atlas.whole_tables = true` |
| Environment | `SPARK_LINEAGE_SPOOL` | `SPARK_LINEAGE_ATLAS_WHOLE_TABLES` |
| Spark property | `spark.lineage.spool` | `spark.lineage.atlas.whole_tables` |
| Flag | `--spool DIR` | `--set atlas.whole_tables=true` |

The file is the nearest `spark-lineage.toml`, or `pyproject.toml` with `[tool.spark-lineage]`, at or
above the working folder and within the git repository. Its folder is the project's root, which the
names of SQL files are relative to; without a file, the repository is. `--settings FILE` or
`SPARK_LINEAGE_SETTINGS` names another, and `conf/spark-lineage.toml` is an example.
A misspelt name is an error in the file or a flag, and a warning in a Spark property.
A file may nest 30 deep, and a path may have 3,500 bytes.

Outside the file, write a list as `a,b` and a table as `key=value,key=value`, or either as JSON.
Durations take `ms`, `s`, `m`, `h` or `d`, and sizes `k`, `m` or `g`.

A **secret** comes only from its environment variable, or from the file that the setting `NAME_file`
names. It is never written to the spool.
"""


def default(setting):
    value = setting.default
    if setting.secret:
        return "secret"
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if value in (None, (), {}, ""):
        return ""
    if setting.read is base.seconds:
        return f"`{value:g}s`"
    if setting.read is base.size:
        unit, shift = next(
            p for p in (("g", 30), ("m", 20), ("k", 10), ("", 0)) if value % (1 << p[1]) == 0
        )
        return f"`{value >> shift}{unit}`"
    return f"`{','.join(value) if isinstance(value, tuple) else value}`"


def area(setting):
    return setting.name.partition(".")[0] if "." in setting.name else ""


def page():
    settings = declared()
    secret_files = {f"{name}_file" for name, setting in settings.items() if setting.secret}
    listed = sorted(
        (s for s in settings.values() if s.name not in secret_files),
        key=lambda s: (area(s), s.name),
    )
    lines = [INTRODUCTION.rstrip()]
    for name, group in groupby(listed, area):
        lines += [
            "",
            f"## {name or 'General'}",
            "",
            "| Name | Default | Meaning |",
            "|---|---|---|",
        ]
        for setting in group:
            meaning = setting.help.replace("|", "\\|")
            lines.append(f"| `{setting.name}` | {default(setting)} | {meaning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
