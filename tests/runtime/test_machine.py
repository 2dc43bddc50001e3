"""The limits of the client's machine: its control groups, its disk and its user."""

import os
import resource
import stat
import subprocess
import sys

import pytest
from shell import FILES, Shell

import tspmg_neo4j as tspmg
from tspmg_neo4j import cli
from tspmg_neo4j.runtime import cgroups
from tspmg_neo4j.runtime.cores import usable_cores
from tspmg_neo4j.runtime.files import write_text
from tspmg_neo4j.runtime.memory import available_bytes

LAYOUTS = {
    "container": (
        "0::/",
        {"cpu.max": "250000 100000", "memory.max": "9000", "memory.high": "max", "memory.stat": "anon 2000\nfile 5000"},
    ),
    "systemd": (
        "0::/user.slice/mine.service",
        {
            "user.slice/cpu.max": "300000 100000",
            "user.slice/memory.max": "50000",
            "user.slice/memory.stat": "anon 3000",
            "user.slice/mine.service/cpu.max": "max 100000",
            "user.slice/mine.service/memory.max": "max",
            "user.slice/mine.service/memory.high": "8000",
            "user.slice/mine.service/memory.stat": "anon 1000",
        },
    ),
    "Slurm, version 1": (
        "5:cpu,cpuacct:/slurm/job_7/step_0\n4:memory:/slurm/job_7/step_0\n1:name=systemd:/other\n0::/",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": "-1",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": "150000",
            "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": "50000",
            "memory/slurm/job_7/memory.limit_in_bytes": "7500",
            "memory/slurm/job_7/memory.stat": "rss 0\ntotal_rss 500",
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": "9223372036854771712",
            "memory/slurm/job_8/memory.limit_in_bytes": "1",
        },
    ),
}


@pytest.mark.parametrize(("membership", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_limits_of_control_groups_hold(tmp_path, monkeypatch, membership, files):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    assert usable_cores() == 64
    assert available_bytes() > 10**6
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (usable_cores(), available_bytes()) == (3, 7000)


def test_a_report_that_does_not_fit_leaves_the_earlier_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shell = Shell(capsys)
    shell("mine", "--length", "1", "--report", "report.html", *FILES)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))  # as a disk that fills up halfway
    try:
        status = cli.run(["mine", "--length", "0", "--report", "report.html", *FILES])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert 'Cannot write "report.html"' in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_file_keeps_its_links_and_permissions(tmp_path):
    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    file.touch(mode=0o640)
    link.symlink_to(file)
    write_text(link, "é")
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, "é".encode(), 0o640)
    write_text(file, "secret", private=True)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    os.mkfifo(pipe)
    with pytest.raises(tspmg.TspmgError, match="not a regular file"):
        write_text(pipe, "")


KERNEL = """
from tspmg_neo4j.runtime.kernels import kernel

@kernel
def double(number):
    return 2 * number

print(double(21))
"""


@pytest.mark.parametrize("shared", [False, True])
def test_kernels_run_without_a_writable_home(tmp_path, shared):
    """Files stand where numba would make its folders, which stops even root."""
    (tmp_path / "program.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()
    fallback = tmp_path / f"tspmg-neo4j-kernels-{os.getuid()}"
    if shared:
        fallback.mkdir()
        fallback.chmod(0o777)
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "program.py"))
    environment = os.environ | places | {"TMPDIR": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    assert int(subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment)) == 42
    assert bool([*fallback.rglob("*.nbi")]) != shared


INTERRUPTED_IMPORT = """
import signal, sys

class Interrupting:
    def find_spec(self, name, path, target):
        if name == sys.argv[-1]:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as a library in C reports it") from None

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
from tspmg_neo4j.__main__ import main
main()
"""


@pytest.mark.parametrize("library", ["click", "neo4j"])
def test_ctrl_c_during_an_import_prints_no_traceback(library):
    ended = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT, "show", library], capture_output=True)
    assert (ended.returncode, ended.stderr) == (130, b"")
