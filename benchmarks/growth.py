"""Runs each shape of `growth_shapes.py` at a usual size and at ten times that.

    python benchmarks/growth.py [SHAPE...]

The peer is the same command at size 1, whose cost is taken off. Exits with 1 if time, memory or
output grows more than one and a half times as fast as the answer.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from growth_shapes import SHAPES

COMMAND = [sys.executable, "-m", "spark_lineage"]
LEEWAY = 1.5


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    #: What it printed, and the lock file.
    output_megabytes: float


#: Less than this cannot be told from noise.
LEAST = Cost(0.15, 5, 0.001)


def cost(program, shape, size):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        root = Path(folder, "project")
        (root / ".git").mkdir(parents=True)
        for name, text in shape.files(size).items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text, "utf-8")
        own = {"XDG_CACHE_HOME": folder, "XDG_STATE_HOME": folder, "SPARK_LINEAGE_WORKERS": "1"}
        for command in shape.commands:
            output.truncate(output.seek(0))
            options = {"cwd": root, "env": os.environ | own, "stdout": output, "stderr": output}
            with subprocess.Popen([*program, *command], **options) as child:
                _, status, usage = os.wait4(child.pid, 0)
        written = output.tell() + sum(lock.stat().st_size for lock in root.glob("*.lock"))
        output.seek(max(output.tell() - 1000, 0))
        assert size == 1 or os.waitstatus_to_exitcode(status) == shape.status, output.read()
        unit = 1 if sys.platform == "darwin" else 1 << 10
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6, written / 1e6)


def keeps_pace(program, name, shape):
    bare, usual, large = (cost(program, shape, n) for n in (1, shape.usual, 10 * shape.usual))
    factors = [
        (most - start) / max(some - start, least)
        for start, some, most, least in zip(bare, usual, large, LEAST, strict=True)
    ]
    is_met = max(factors) <= LEEWAY * 10**shape.power
    figures = [
        f"{some:7.2f}{most:8.2f} {f'x{factor:.0f}':5}"
        for some, most, factor in zip(usual, large, factors, strict=True)
    ]
    verdict = f"x{10**shape.power} {'met' if is_met else 'MISSED'}"
    print(f"{name:22}{shape.usual:5}{''.join(figures)} {verdict}", flush=True)
    return is_met


def main(shapes=SHAPES, program=COMMAND):
    if unknown := set(sys.argv[1:]) - shapes.keys():
        sys.exit(f"there is no shape named {unknown.pop()}; there are {', '.join(shapes)}")
    print(f"{'':22}{'size':>5}{'CPU s':>15}{'MB of memory':>21}{'MB of output':>21}{'answer':>13}")
    met = [keeps_pace(program, name, shapes[name]) for name in sys.argv[1:] or shapes]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
