import pytest

from tspmg_neo4j import Monitor


@pytest.fixture
def saved(tmp_path):
    """Write each content to a file of its own, and return the paths."""

    def saved(*contents):
        paths = [tmp_path / f"file-{len(list(tmp_path.iterdir())) + at:02}" for at in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return paths

    return saved


@pytest.fixture
def listener():
    """A monitor that keeps its notes."""
    monitor = Monitor()
    monitor.notes = []
    monitor.note = monitor.notes.append
    return monitor
