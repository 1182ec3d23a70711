"""However a file is damaged, reading it ends in lineage or in gaps that say why."""

import random
import re
from pathlib import Path

import pytest
import yaml

from tests.sources.repository.helpers import parse, reasons
from tests.support.process_schema import assert_valid

SAMPLES = yaml.safe_load(Path(__file__).with_name("samples.yaml").read_text("utf-8"))
PIECE = re.compile(r"""\w+|"[^"\n]{0,30}"|\s+|.""")
STRAYS = [
    *"'\"`()[]{}<>$\\#%&;|*=,.:-\n\0\ufeff\u202eé",
    *["${", "$(", "$((", "<<", "{{", "{%", "%}", "]]>", "&#0;", "\\ud800", "../", "~"],
    *["null", "None", "true", "[]", "{}", '""', "0", "-1", "1e999", "9" * 5000, "(" * 600],
]


def mutated(text, rng):
    pieces = PIECE.findall(text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start, other = rng.randrange(len(pieces) + 1), rng.randrange(len(pieces) + 1)
        end = start + rng.choice([0, 1, 1, 1, 1, 3, 20, len(pieces)])
        pieces[start:end] = rng.choice(
            [[], [rng.choice(STRAYS)], pieces[other : other + 1], pieces[other : other + 8]]
        )
    return "".join(pieces)


def read_mutants(files, project, rng, count):
    """Yields each mutant's text, with what `parse` made of it."""
    for name in rng.choices(list(files), list(map(len, files.values())), k=count):
        mutant = mutated(files[name], rng)
        project({**files, name: mutant})
        yield mutant, parse(".", "--set", "workers=1")


@pytest.mark.parametrize("kind", SAMPLES)
def test_each_sample_is_read(project, kind):
    project(SAMPLES[kind])
    ran = parse(".")
    assert ran.status == 0, ran.stderr
    assert re.search(r"\d read, 0 passed over; .* 0 unread", ran.stderr)
    assert any(column.sources for process in ran.processes for column in process.columns)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SAMPLES)
def test_mutants(project, kind):
    for mutant, ran in read_mutants(SAMPLES[kind], project, random.Random(kind), 120):
        assert ran.status == 0 or ran.complaints, mutant
        assert "internal_error" not in reasons(ran.processes), mutant
        for process in ran.processes:
            assert_valid(process)
