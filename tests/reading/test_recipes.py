"""The recipes at the top of docs/files.md, on small files in the layout of each export.

They are fenced as `py`, which test_docs.py does not run, since they need these files.
"""

import json
import re
from pathlib import Path

import pytest
from graph_contents import contents

import tspmg_neo4j as tspmg

PAGE = Path(__file__).parents[2] / "docs" / "files.md"
RECIPES = dict(re.findall(r"(?ms)^\*\*([\w ]+)\.\*\*.*?^```py\n(.*?)^```", PAGE.read_text(encoding="utf-8")))


def openalex_page(*works):
    results = [
        {
            "id": f"https://openalex.org/{name}",
            "publication_date": "2020-03-25",
            "topics": [{"id": "T1", "display_name": topic, "score": 0.9} for topic in topics],
            "referenced_works": [f"https://openalex.org/{other}" for other in cited],
        }
        for name, topics, cited in works
    ]
    return json.dumps({"meta": {"count": 3, "next_cursor": None}, "results": results, "group_by": []})


def savedrecs(*rows):
    lines = ["PT\tTI\tDE\tCR\tPY\tDI\tUT", *("\t".join(["J", *row, "WOS:1", ""]) for row in rows)]
    return "\ufeff" + "\r\n".join(lines) + "\r\n"


W2 = "W2", ["Logic"], ["W3"]
SICI = "10.1002/(SICI)1097(1999)50:1<7::AID>3.0.CO;2-C"
CITED = f"Roe B, 2001, J X, V1, P2, DOI [10.1/B, DOI 10.1/b]; Old Z, 1950, BOOK; Poe C, 1999, DOI {SICI}"
ROE = 'A 5" disk', "Logic", f"Poe C, 1999, DOI {SICI}; Out Q, 1990, DOI 10.9/out", "2001", "10.1/b"
FILES = {
    "OpenAlex": {
        "works-1.json": openalex_page(("W1", ["Graphs", "Logic"], ["W2", "W3", "W9"]), W2),
        "works-2.json": openalex_page(W2, ("W3", [], [])),
        "works-3.json": openalex_page(),
    },
    "Web of Science": {
        "savedrecs.txt": savedrecs(('"Open title', "Graphs; logic", CITED, "2020", "10.1/a"), ROE),
        "savedrecs (1).txt": savedrecs(ROE, ("T", "", "", "1999", SICI), ("No DOI", "Sets", CITED, "2021", "")),
    },
    "Lens": {
        "lens-export.csv": "Lens ID,Title,Publication Year,Fields of Study,Keywords,References\n"
        '001-1,"A, B",2020,Graphs; Logic,,002-2; 003-X; 009-9\n002-2,T,2001,Logic,,003-X\n003-X,T,,,,\n'
    },
    "Gephi": {
        "gephi-edges.csv": "Source,Target,Type,Id,Label,timeset,Weight\n"
        "0,1,Directed,0,,,2.0\n0,2,Directed,1,,,1.0\n1,2,Directed,2,,,1.0\n",
        "gephi-nodes.csv": "Id,Label,timeset,tags\n0,A,,Graphs|Logic\n1,B,,Logic\n2,C,,\n",
    },
}


@pytest.mark.parametrize("export", FILES)
def test_recipe(tmp_path, monkeypatch, export):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES[export].items():
        Path(name).write_bytes(text.encode())
    names = {"tspmg": tspmg}
    exec(RECIPES[export], names)
    graph = names["graph"]
    edges, held = contents(graph)
    first, second, third = sorted(held, key=lambda name: -len(held[name][0]))
    assert set(edges) == {(first, second), (first, third), (second, third)}
    items = [[[item.lower() for item in own] for own in held[name]] for name in (first, second, third)]
    assert items == [[["graphs", "logic"]], [["logic"]], [[]]]
    assert graph.weighted if export == "Gephi" else graph.transactions.times is not None


def test_every_recipe_is_tested():
    assert RECIPES.keys() == FILES.keys()
