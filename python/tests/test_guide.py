"""The code in the guide runs, and prints what the guide shows."""

import re
from pathlib import Path

import matplotlib
import pytest
from support import CORPUS, FTRACE_LOG, RECORDING, REPOSITORY

INPUTS = {
    "recording": RECORDING,
    "ftrace.txt": FTRACE_LOG,
    "kernel": CORPUS / "traces/kernel-many-threads",
    "ros2": CORPUS / "traces/ros2",
}

# A block of code, and the block of its output if one follows. Code for other libraries is marked `py`, and is not run.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def test_the_guide_runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    for name, target in INPUTS.items():
        Path(name).symlink_to(target)
    variables: dict[str, object] = {}
    for code, output in EXAMPLE.findall((REPOSITORY / "docs/python.md").read_text(encoding="utf-8")):
        exec(code, variables)  # noqa: S102
        assert capsys.readouterr().out.split() == output.split(), code
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["clocks.png", "wakeups.png"]
