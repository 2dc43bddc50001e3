"""Abstracts or posts become transactions, a sentence each."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tspmg_neo4j.graph import codec
from tspmg_neo4j.graph.columns import TEXT, as_text, coded_names
from tspmg_neo4j.keywords import TextKeywords
from tspmg_neo4j.monitor import Monitor
from tspmg_neo4j.reading.formats.frames import frame_table
from tspmg_neo4j.reading.options import TextOptions
from tspmg_neo4j.runtime.arrays import Array, entry_rows

if TYPE_CHECKING:
    import pandas as pd


def text_transactions(frame: Any, *, monitor: Monitor | None = None, **options: Unpack[TextKeywords]) -> pd.DataFrame:
    """Turn a frame with the columns `vertex, text` into one with `vertex, items`, as `Graph.from_frames` takes.

    A cell holds a string or a list of strings. The options are those of `TextOptions`. Terms are learnt from the
    whole frame, so convert all the texts that will be compared in one call.

    >>> tspmg.text_transactions({"vertex": [1], "text": ["Cats purr. A cat sleeps."]}, items="words")["items"][0]
    ['cat', 'purr']
    """
    chosen = TextOptions.parse(options)
    table = frame_table(frame, "the texts")
    fields = [table.field(getattr(chosen, option), option) for option in ("vertex_column", "text_column")]
    [(vertices, texts)] = table.batches(fields)
    owners = coded_names([as_text(vertices)]).codes
    rows, items = sentences_of([texts], chosen, monitor or Monitor(), owners)
    sentences = pa.table({"vertex": vertices.take(rows)}).to_pandas()
    sentences["items"] = np.fromiter(items.to_pylist(), object, len(items))
    return sentences


def sentences_of(
    batches: list[pa.Array], options: TextOptions, monitor: Monitor, owners: Array
) -> tuple[Array, pa.Array]:
    """Return, for each sentence in a column of texts or of lists of texts, its row and the list of its items.

    `owners` numbers the vertex of each row.
    """
    from tspmg_neo4j.reading.text.items import sentence_items

    lists = [codec.split(cells, separator="\0") for cells in batches]  # a plain string is a list of one
    counts = pa.chunked_array([pc.list_value_length(each).fill_null(0).cast("int64") for each in lists], pa.int64())
    texts = pa.chunked_array([as_text(each.flatten()) for each in lists], TEXT)
    rows = entry_rows(counts.to_numpy())
    places, items = sentence_items(texts.to_pylist(), owners[rows], options, monitor)
    return rows[places], items
