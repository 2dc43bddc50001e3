"""Passing between Arrow and numpy, and the one rule by which a value becomes a name."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.errors import TspmgError
from tspmg_neo4j.runtime.arrays import Array, Ids, Mask, offsets_of

TEXT = pa.large_string()
_DIGITS = {16: 11, 32: 24, 64: 53}  # the bits of a float → its binary digits
_SAMPLE = 10_000
Column: TypeAlias = pa.Array | pa.ChunkedArray


class Coded(NamedTuple):
    """A column of names, as its distinct names and each row's place among them."""

    names: pa.LargeStringArray
    codes: Ids


def is_lists(column: Column) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def whole(column: Column) -> pa.Array:
    """Return a column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def distinct(keys: Array) -> Array:
    """Sort `keys` in place, and return one of each that is not negative. Several times faster than `np.unique`."""
    keys.sort()
    keys = keys[np.searchsorted(keys, 0) :]
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return keys if is_new.all() else keys[is_new]


def as_text(values: Column) -> pa.LargeStringArray:
    """Write values as text, with `""` for a missing one. The number 1.0 is written `1`."""
    values = whole(values)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    try:
        text = values.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
        raise TspmgError(f"Vertex names and items must be text or numbers, not {values.type}.") from error
    if pa.types.is_floating(values.type):  # pandas turns a column of integers with a gap into floats
        rounded = pc.and_(pc.greater_equal(pc.abs(values), 2.0 ** _DIGITS[values.type.bit_width]), pc.is_finite(values))
        if rounded.true_count:
            raise lost_digits(values.filter(rounded)[0].as_py())
        integral = pc.and_(pc.equal(pc.floor(values), values), pc.is_finite(values))
        text = pc.if_else(integral, values.cast(pa.int64(), safe=False).cast(TEXT), text)
        text = pc.if_else(pc.is_nan(values), None, text)
    return text.fill_null("") if text.null_count else text


def as_names(values: Column) -> pa.LargeStringArray:
    """Write values as the names of vertices or items: text without outer spaces, in which what looks alike is alike."""
    return pc.utf8_trim_whitespace(_beyond_ascii(as_text(values), plain))


def plain(text: str) -> str:
    """Compose accents, make no-break spaces ordinary ones, and drop byte-order marks."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ").replace("\ufeff", "")


def folded(names: pa.LargeStringArray) -> pa.LargeStringArray:
    """Apply `str.casefold`."""
    return _beyond_ascii(pc.ascii_lower(names), lambda name: plain(name.casefold()))


def lost_digits(number: object) -> TspmgError:
    return TspmgError(
        f"The name {number} is a floating-point number that has lost its last digits, so different names may have "
        'become one. Export such names as text, and read them as text: with pandas, dtype="string".'
    )


def _beyond_ascii(texts: pa.LargeStringArray, change: Callable[[str], str]) -> pa.LargeStringArray:
    """Apply `change` to the texts that are not ASCII, once to each."""
    characters = texts.buffers()[2]
    if not characters or np.frombuffer(characters, np.uint8).max() < 128:
        return texts
    others = pc.invert(pc.string_is_ascii(texts))
    coded = texts.filter(others).dictionary_encode()
    changed = pa.array([*map(change, coded.dictionary.to_pylist())], TEXT)
    return texts if changed == coded.dictionary else pc.replace_with_mask(texts, others, changed.take(coded.indices))


def any_opens(texts: pa.LargeStringArray, openings: bytes) -> bool:
    """Tell whether a text may start with one of these bytes. It is far faster than any comparison."""
    _, offsets, characters = texts.buffers()
    if not characters:
        return False
    starts = np.frombuffer(offsets, np.int64, len(texts), 8 * texts.offset)
    firsts = np.frombuffer(characters, np.uint8).take(starts, mode="clip").tobytes()
    return any(opening in firsts for opening in openings)


def matches(texts: pa.LargeStringArray, pattern: str, openings: bytes) -> Mask:
    """Tell which texts match `pattern`, as only those that start with one of `openings` can. Seldom does any."""
    if not any_opens(texts, openings):
        return np.zeros(len(texts), bool)
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False, writable=True)


def coded_names(batches: Sequence[pa.Array]) -> Coded:
    """Number the values of a column of names or integers, in the order in which they first appear."""
    if not any(map(len, batches)):
        return Coded(pa.array([], TEXT), np.zeros(0, np.int32))
    if len({batch.type for batch in batches}) > 1:
        batches = [as_text(batch) for batch in batches]
    column = pa.chunked_array(batches)
    repeats = None
    head = column[:_SAMPLE]
    if len(head) == _SAMPLE and 3 * len(pc.run_end_encode(whole(head)).values) < _SAMPLE:  # a sorted table
        runs = [pc.run_end_encode(chunk) for chunk in column.chunks]
        column = pa.chunked_array([own.values for own in runs])
        repeats = np.concatenate([np.diff(own.run_ends.to_numpy(), prepend=0) for own in runs])
    coded = column.dictionary_encode().combine_chunks()
    codes = coded.indices.to_numpy()
    return Coded(as_text(coded.dictionary), codes if repeats is None else np.repeat(codes, repeats))


def united(columns: Sequence[Coded]) -> tuple[pa.LargeStringArray, list[Ids]]:
    """Return the names of all the columns, those of the first column first, and each column's codes among them."""
    names, codes = coded_names([column.names for column in columns])
    starts = offsets_of(np.array([len(column.names) for column in columns]))
    return names, [codes[start:].take(column.codes) for start, column in zip(starts, columns, strict=False)]
