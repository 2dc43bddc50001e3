"""Runs commands in this process, on a graph small enough to count by hand."""

import json
from pathlib import Path

from tspmg_neo4j import cli

EDGES = "source,target\nann,bob\nbob,cy\nann,cy\ncy,dee\nann,ann\n"
TRANSACTIONS = "vertex,items\nann,jazz|pop\nann,jazz\nbob,pop|rock\ncy,rock\ncy,pop\ndee,[bold]|=1+1\n"
FILES = ["--edges", "edges.csv", "--transactions", "transactions.csv"]


class Shell:
    def __init__(self, capsys):
        """Put the graph's two files in the working folder."""
        self.capsys = capsys
        Path("edges.csv").write_text(EDGES)
        Path("transactions.csv").write_text(TRANSACTIONS)

    def __call__(self, *words):
        """Return what a command prints, and keep its messages in `told`."""
        status = cli.run(words)
        printed, self.told = self.capsys.readouterr()
        assert status == 0, self.told
        return printed

    def json(self, *words):
        return json.loads(self(*words, "--format", "json"))

    def refused(self, *words):
        """Return the one line that a command fails with."""
        status = cli.run(words)
        printed, told = self.capsys.readouterr()
        assert status != 0
        assert not printed
        [line] = told.splitlines()
        return line
