import runpy
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "predict_plan.py"))


def test_the_manual_reports_what_the_example_prints(capsys):
    with threadpool_limits(1):  # on a busy machine, threads of BLAS only wait for each other
        EXAMPLE["main"]()
    heading, *scores = capsys.readouterr().out.splitlines()
    manual = (Path(__file__).parents[1] / "docs" / "evidence.md").read_text(encoding="utf-8")
    stated = [line.split("|")[-3:-1] for line in manual.splitlines() if line.count("|") == 4 and " 0." in line]

    assert f"holds out {heading.split()[2]} " in manual
    printed = [[line.split()[-2], line.split()[0]] for line in scores]
    np.testing.assert_allclose(np.array(printed, float), np.array(stated, float), atol=0.005)
