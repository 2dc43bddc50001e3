import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tspmg_neo4j import TooLargeError, limits
from tspmg_neo4j.graph import codec

awkward = st.text('ab|[]", \\\né😀', max_size=6)
transactions = st.lists(st.lists(awkward, max_size=4), max_size=6)


def as_set(items):
    return sorted({item.strip() for item in items} - {""})


def plain_decode(string, separator):
    try:
        parsed = json.loads(string)
    except ValueError:
        parsed = None
    is_array = isinstance(parsed, list) and all(isinstance(item, str) for item in parsed)
    return as_set(parsed if is_array else string.split(separator))


def lists(decoded):
    return codec.to_lists(decoded).to_pylist()


@given(st.lists(awkward | st.lists(awkward, max_size=3).map(json.dumps), max_size=8), st.sampled_from(["|", ", "]))
def test_decoding_agrees_with_python(strings, separator):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(codec, "BATCH_ROWS", 3)
        patch.setattr(codec, "_CACHED_ROWS", 2)
        decoded = codec.decode(pa.array(strings, pa.string()), separator)
    expected = [plain_decode(string, separator) for string in strings]
    assert lists(decoded) == expected
    assert decoded.items.to_pylist() == sorted({item for row in expected for item in row})


@given(transactions)
def test_the_stored_form_reads_back(rows):
    stored = codec.encode(codec.from_lists(pa.array(rows, pa.list_(pa.string()))))
    assert lists(codec.decode(stored)) == lists(codec.from_batches([stored])) == [as_set(row) for row in rows]


def test_what_was_stored_as_one_item_stays_one():
    assert lists(codec.decode(pa.array(["[1]", "['a', 'b']"]))) == [["[1]"], ["['a', 'b']"]]


@pytest.mark.parametrize(
    ("cell", "separator", "items"),
    [
        ("['a', 'b', nan]", "|", "ab"),
        ("['a' 'b'\n 'c']", "|", "abc"),
        ('["a", 1, null]', "|", "1a"),
        ("{'a', \"it's\", '\\xe9'}", "|", ["a", "it's", "é"]),
        ("('a',)", "|", "a"),
        ("[u'a', np.str_('b'), np.int64(7), np.float64(nan)]", "|", "7ab"),
        ("[ 1  2]", "|", "12"),
        ("[1. 2.5 3.0]", "|", ["1", "2.5", "3"]),
        ("[a, b]", ",", "ab"),
        ('{a,"b, c"}', ",", ["a", "b, c"]),
        ("[a; b]", ";", "ab"),
        ("<a><b>", "><", "ab"),
        ("<a>", "><", "a"),
        ("[a] b, c [d]", ",", ["[a] b", "c [d]"]),
        *((cell, "|", [cell]) for cell in ("[deleted]", "(0, 10]", "(1)", "[1] and [2]")),
        ("cafe\u0301|café|a\xa0b|a b", "|", ["a b", "café"]),
    ],
)
def test_lists_as_programs_print_them(cell, separator, items):
    assert lists(codec.from_batches([pa.array(["x", cell, None])], separator)) == [["x"], [*items], []]


def test_only_unsafe_transactions_are_stored_as_json():
    rows = [["b", "a"], [], ["x|y"], ["[]"], ["[1]"], ["[x]"]]
    assert codec.encode(codec.from_lists(pa.array(rows))).to_pylist() == [
        "a|b",
        "",
        '["x|y"]',
        '["[]"]',
        '["[1]"]',
        "[x]",
    ]


def test_numbers_and_gaps():
    rows = pa.array([[1.0, 2.5, None, float("nan"), 1e15], None, []])
    assert lists(codec.from_lists(rows)) == [["1", "1000000000000000", "2.5"], [], []]
    assert lists(codec.decode(pa.chunked_array([[None, "a"], ['["\\ud800"]']]))) == [[], ["a"], ['["\\ud800"]']]


def test_the_limit_on_items():
    items = [f"item {number}" for number in range(limits.MAX_TRANSACTION_ITEMS + 1)]
    assert len(codec.decode(pa.array(["|".join(items[1:])])).members) == limits.MAX_TRANSACTION_ITEMS
    for column in (["|".join(items)], [json.dumps(items)], [items]):
        with pytest.raises(TooLargeError, match=r"'item 0' lists more than 100,000"):
            codec.from_batches([pa.array(column)])


@pytest.mark.parametrize(("rows", "width"), [(300_000, 1), (9, 49_000), (3, 100_000)])
def test_json_arrays_of_any_number_and_size(rows, width):
    array = json.dumps([f"{item:06}" for item in range(width)], indent=0, separators=(",", ":"))
    assert len(codec.decode(pa.array([array] * rows)).members) == rows * width


def test_the_vectors_of_r_are_lists_if_commas_separate():
    cells = pa.array(['c("a", "b, c")', "character(0)", "d"])
    assert lists(codec.from_batches([cells], ",")) == [["a", "b, c"], [], ["d"]]
