"""Seeded properties over the case files, and over generated queries."""

import json
import random
import re

import pytest

from spark_lineage.model import Process
from spark_lineage.sinks.encoding import json_bytes
from spark_lineage.sources.sql.session import UNREADABLE, Session
from tests.sources.repository import queries
from tests.sources.sql.case_files import read_cases, session_for, statements

TOKEN = re.compile(
    r"""/\*.*?\*/|--[^\n]*|[rX]?'[^']*'|"[^"]*"|`[^`]*`|_UTF-8|(?:\d*\.)?\d\w*|\w+|<=>|[|<>=!:&-]+|\S""",
    re.DOTALL,
)
SPACES = [" ", "  ", "\n", "\t", "\r\n", "\xa0", " /* it's; */ ", " -- a 'note'; (\n"]
CASES = [case for case in read_cases() if "UNKNOWN" not in case.expected]


def essence(processes):
    """All but the text, and the places in it."""
    return [
        (
            process.operation,
            [dataset.schema for dataset in process.datasets],
            process.datasets,
            [
                (c.dataset, c.path if c.dataset else c.position, c.sources, c.digest)
                for c in process.columns
            ],
            process.influences,
            process.also_reads,
            process.rows_digest,
            [gap.reason for gap in process.gaps],
        )
        for process in processes
    ]


def restyled(text, rng):
    def recased(token):
        is_text = token[-1] in "'\"`" or token.startswith(("/*", "--"))
        return token if is_text else rng.choice([str.upper, str.lower, str.swapcase])(token)

    tokens = TOKEN.findall(text.replace("''", "\0"))
    spaced = [
        recased(token) + ("\n" if token.startswith("--") else rng.choice(SPACES))
        for token in tokens
    ]
    return rng.choice(SPACES) + "".join(spaced).replace("\0", "''")


def outcome(texts, session):
    return [process for text in texts for process in session.run(text)]


@pytest.mark.parametrize("seed", range(3))
def test_formatting_and_letter_case_change_nothing(seed):
    rng = random.Random(seed)
    for case in CASES:
        if "only Spark could spell" in case.name or "upkeep" in case.name:
            continue  # that column is named after its text; ADD JAR's path is not made of tokens
        texts = statements(case.sql)
        changed = [restyled(text, rng) for text in texts]
        before, after = (outcome(own, session_for(case.dialect)) for own in (texts, changed))
        assert essence(after) == essence(before), changed


def generated_session():
    session = Session()
    for text in queries.SCHEMA:
        assert session.define(text) == []
    return session


def realiased(text, rng):
    """The generator's aliases, and nothing else of its own but a few functions, end in a digit."""
    numbers = {}

    def other(match):
        return f"z{numbers.setdefault(match[0], len(numbers))}_{salt}"

    salt = rng.randrange(100)
    return re.sub(r"(?<!')\b(?!md5|sha2|nvl2|col\d)[a-z]+\d+\b(?!')", other, text)


def test_alias_names_change_nothing():
    session, renamed = generated_session(), 0
    for seed in range(150):
        rng, text = random.Random(seed), queries.query(seed)
        changed = realiased(text, rng)
        renamed += changed != text
        assert essence(session.run(restyled(changed, rng))) == essence(session.run(text)), changed
    assert renamed > 100


def mangled(text, others, rng):
    tokens = TOKEN.findall(text) or [""]
    for _ in range(rng.choice([1, 1, 2, 4])):
        place, other = rng.randrange(len(tokens)), rng.choice(others)
        match rng.randrange(6):
            case 0:
                tokens[place] = ""
            case 1:
                tokens.insert(place, other)
            case 2:
                tokens[place] = other
            case 3:
                tokens = tokens[: place + 1]
            case 4:
                tokens.insert(rng.randrange(len(tokens)), tokens.pop(place)) if len(
                    tokens
                ) > 1 else None
            case _:
                tokens[place] = tokens[place][:-1] + rng.choice("'`\"\\\0(){}$é\ud800\ue000")
    return " ".join(tokens)


def check_mangled(seed, rounds):
    rng = random.Random(seed)
    others = sorted({token for case in CASES for token in TOKEN.findall(case.sql)})
    others += ["(", ")", ",", "*", ".", "()", "AS", "SELECT", "FROM"] * 20
    for _ in range(rounds):
        case = rng.choice(CASES)
        session = session_for(case.dialect)
        for text in statements(case.sql):
            broken = mangled(text, others, rng) if rng.random() < 0.8 else text
            for process in session.run(broken):
                for gap in process.gaps:
                    assert gap.reason != "internal_error", broken
                    assert gap.reason not in UNREADABLE or (gap.origin.line and gap.remedy), broken
                record = process.to_dict()
                read = Process.from_dict(json.loads(json_bytes(record)))
                # Half of a surrogate pair is written spelt out.
                assert read == process or r"\ud800" in json.dumps(record), broken


@pytest.mark.parametrize("seed", range(3))
def test_mangled_text_gives_a_clear_error_or_a_result(seed):
    check_mangled(seed, 1000)
