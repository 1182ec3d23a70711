from hypothesis import given
from hypothesis import strategies as st

from spark_lineage.model import Origin
from spark_lineage.sources.mapped_text import MappedText

TEXT = st.text("ab\n$", max_size=30)
CUTS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=4)


@given(TEXT, CUTS, CUTS)
def test_every_character_is_found_at_its_place_after_cutting_and_joining(text, first, second):
    mapped = MappedText.copied(text, Origin("f", 1, 1))
    for cuts in (first, second):
        mapped = MappedText.joined(mapped[start:end] for start, end in cuts)
    lines = [f"{line}\n" for line in text.split("\n")]
    for offset, character in enumerate(mapped.text):
        _, line, column = mapped.origin_at(offset)
        assert lines[line - 1][column - 1] == character


@given(TEXT)
def test_a_replacement_stands_where_its_match_did(text):
    replaced = MappedText.copied(text, Origin("f", 1, 1)).sub(r"\$", lambda _: "X\nX")
    lines = text.split("\n")
    assert replaced.text == text.replace("$", "X\nX")
    for offset, character in enumerate(replaced.text):
        _, line, column = replaced.origin_at(offset)
        if character != "\n":
            assert lines[line - 1][column - 1] == character.replace("X", "$")


@given(st.lists(st.sampled_from([0, 1, 2046, 2047, 2048, 2049, 5000]), min_size=1, max_size=6))
def test_long_lines_keep_their_places(lengths):
    mapped = MappedText.copied("\n".join("a" * length for length in lengths), Origin("f", 1, 1))
    start = 0
    for line, length in enumerate(lengths, 1):
        for further in (0, length // 2, length):
            assert mapped.origin_at(start + further) == Origin("f", line, further + 1)
        start += length + 1
