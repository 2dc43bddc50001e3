"""CSV as spreadsheets split it."""

import csv
import io
import json

import pytest

from tspmg_neo4j.report.export import csv_text

ITEMS = ["=1+1", "x;=1+1", "x; +1", 'x;"-1"', "x;;@SUM(1)", "x,=1", "x\t=1", "x\n=1", "x\r=1", '"=1', "x;\uff1d1"]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(delimiter):
    text = csv_text(ITEMS[:3], ([item, ((item,),), item] for item in ITEMS))
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith((*"=+-@", "\uff1d"))]


def test_json_cells_numbers_and_harmless_text_are_unchanged():
    text = csv_text("abc", ([((item,),), -0.5, "a; b-c"] for item in ITEMS))
    _, *rows = csv.reader(io.StringIO(text))
    assert [[json.loads(pattern), *rest] for pattern, *rest in rows] == [[[[item]], "-0.5", "a; b-c"] for item in ITEMS]
