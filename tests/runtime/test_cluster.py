"""Mining on a real Dask cluster of processes."""

import os
import signal

import pytest
from distributed import Client, LocalCluster

import tspmg_neo4j as tspmg
from tspmg_neo4j.runtime.clock import Clock
from tspmg_neo4j.runtime.cluster import ClusterExecutor


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def graph():
    return tspmg.datasets.cn1(seed=3)


@pytest.mark.parametrize("options", [{}, {"weighting": "paths"}, {"method": "sample", "samples": 50_000}], ids=str)
def test_a_cluster_gives_the_same_answer(client, graph, options):
    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_run()

    result = tspmg.mine(graph, 2, client=client, random_seed=1, **options)

    assert result == tspmg.mine(graph, 2, random_seed=1, **options)
    assert tasks_run() > before


@pytest.mark.parametrize("victims", [1, 2])
def test_killed_workers_change_nothing(client, graph, victims, monkeypatch):
    """When both die, the graph is lost with them and has to be sent again."""
    client.wait_for_workers(2)
    doomed = list(client.run(os.getpid).values())[:victims]
    submit, submitted = client.submit, []

    def submit_and_kill(*arguments, **options):
        submitted.append(submit(*arguments, **options))
        while len(submitted) == 4 and doomed:
            os.kill(doomed.pop(), signal.SIGKILL)
        return submitted[-1]

    monkeypatch.setattr(client, "submit", submit_and_kill)

    assert tspmg.mine(graph, 2, k=1000, client=client) == tspmg.mine(graph, 2, k=1000)
    assert not doomed


def test_data_is_sent_to_each_worker_once(client, monkeypatch):
    client.wait_for_workers(2)
    scatter, sent = client.scatter, []
    monkeypatch.setattr(client, "scatter", lambda *data, **options: sent.append(data) or scatter(*data, **options))

    with ClusterExecutor(client, 1, Clock()) as executor:
        shared = executor.share(10)
        sums = [executor.deal(lambda data, task, halt: data + task, [shared], [1, 2]) for _ in range(3)]

    assert (sums, len(sent)) == ([[11, 12]] * 3, 1)


@pytest.mark.parametrize(
    ("question", "options"),
    [(tspmg.mine, {"distinct_transactions": True}), (tspmg.mine, {"time_order": "increasing"}), (tspmg.trend, {})],
)
def test_a_cluster_takes_positions_and_rules(client, question, options):
    forum = tspmg.datasets.forum()

    assert question(forum, client=client, **options) == question(forum, **options)
