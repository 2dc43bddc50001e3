"""Mining on a real Dask cluster of processes."""

import os
import signal
import time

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


@pytest.mark.slow
@pytest.mark.parametrize(("victims", "moment"), [(1, 2), (1, 6), (2, 6)])
def test_killed_workers_change_nothing(client, graph, victims, moment, monkeypatch):
    """They die while the graph is handed out, or during the search. When both do, it is lost with them."""
    client.wait_for_workers(2)
    doomed = list(client.run(os.getpid).values())[:victims]
    submit, submitted = client.submit, []

    def submit_and_kill(*arguments, **options):
        submitted.append(submit(*arguments, **options))
        while len(submitted) == moment and doomed:
            os.kill(doomed.pop(), signal.SIGKILL)
        return submitted[-1]

    monkeypatch.setattr(client, "submit", submit_and_kill)

    assert tspmg.mine(graph, 2, k=1000, client=client) == tspmg.mine(graph, 2, k=1000)
    assert not doomed


def test_data_is_sent_to_each_worker_once(client, monkeypatch):
    """Between two rounds, Dask's memory manager drops all but one copy of what no task needs just then."""
    client.wait_for_workers(2)
    scatter, sent = client.scatter, []
    monkeypatch.setattr(client, "scatter", lambda *data, **options: sent.append(data) or scatter(*data, **options))

    def passed_on():
        return sum(client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total).values())

    def add(data, task, halt):
        time.sleep(0.02)
        return data + task, os.getpid()

    before = passed_on()
    with ClusterExecutor(client, 1, Clock()) as executor:
        shared = executor.share(10)
        for _ in range(3):
            sums, processes = zip(*executor.deal(add, [shared], range(20)), strict=True)
            assert (sums, len({*processes})) == (tuple(range(10, 30)), 2)
            client.amm.run_once()
            time.sleep(0.1)

    assert (len(sent), passed_on() - before) == (1, 1)


@pytest.mark.parametrize(
    ("question", "options"),
    [(tspmg.mine, {"distinct_transactions": True}), (tspmg.mine, {"time_order": "increasing"}), (tspmg.trend, {})],
)
def test_a_cluster_takes_positions_and_rules(client, question, options):
    forum = tspmg.datasets.forum()

    assert question(forum, client=client, **options) == question(forum, **options)
