"""Runs the demo that a test file names in PROGRAM, in a folder of the test's own."""

import os
import re
import subprocess

import pytest

TARGETS = {
    "seq": ["--engine", "seq"],
    "cpu": ["--engine", "thrust", "--device", "cpu"],
    "cuda": ["--device", "cuda"],
}


class Tool:
    def __init__(self, program):
        self.program = program

    def run(self, *arguments, **environment):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            capture_output=True,
            text=True,
            env={**os.environ, "OMP_NUM_THREADS": "2", **environment},
        )
        if "this build has no Thrust" in done.stderr:
            pytest.skip("no Thrust for the CPU")
        return done

    def __call__(self, *arguments, **environment):
        """The output of a run that must succeed."""
        done = self.run(*arguments, **environment)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return done.stdout

    def refuses(self, *arguments, code=1):
        """The message of a run that must fail."""
        done = self.run(*arguments)
        assert done.returncode == code, done.stderr
        assert done.stderr.startswith(self.program.name + ": ")
        return done.stderr


@pytest.fixture
def tool(request, bin_dir, tmp_path, monkeypatch):
    if request.node.get_closest_marker("gpu") and os.environ.get("KEYMEANS_GPU_DEMOS") == "OFF":
        give_up = pytest.fail if os.environ.get("KEYMEANS_REQUIRE_GPU") else pytest.skip
        give_up("built without KEYMEANS_GPU_DEMOS")
    monkeypatch.chdir(tmp_path)
    return Tool(bin_dir / request.module.PROGRAM)


@pytest.fixture
def bench(tool):
    program = tool.program.with_name(tool.program.name.replace("demo-", "bench-"))
    if not program.exists():
        pytest.skip("built without KEYMEANS_BENCH")
    return Tool(program)


@pytest.fixture(params=["seq", "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def target(request):
    """The options that choose each engine in turn."""
    return TARGETS[request.param]


@pytest.fixture
def run_manual(tool, repo_dir, tmp_path):
    """Runs the `console` blocks of the demo's page. A command must print the lines under it, where
    `...` stands for any lines. Returns how many commands ran."""

    def run():
        (tmp_path / "demos").symlink_to(repo_dir / "demos")
        page = (repo_dir / "docs" / f"{tool.program.name}.md").read_text()
        session = "".join(re.findall(r"```console\n(.*?)```", page, re.S))
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M)
        path = f"{tool.program.parent}:{os.environ['PATH']}"
        for command, shown in steps:
            printed = subprocess.check_output(
                command, shell=True, text=True, env={**os.environ, "PATH": path}
            )
            pattern = ".*".join(map(re.escape, shown.split("...\n")))
            assert re.fullmatch(pattern, printed, re.S), f"{command} printed:\n{printed}"
        return len(steps)

    return run
