"""Runs the lessons' programs as a reader does, from the root of the source tree."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LESSONS = ROOT / "demos/lessons"
SAMPLE = ["inputs/random-n2048-d16-c16.txt", 16, 16, 8675309]
SYSTEMS = ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)]


def run(program, *args, **env):
    if not program.exists():
        reason = f"this build has no {program.name}"
        required = program.name.endswith("-cpu") or os.environ.get("KEYMEANS_REQUIRE_GPU")
        (pytest.fail if required else pytest.skip)(reason)
    command = [program, *map(str, args)]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env={**os.environ, **env}
    )


def output(program, *args):
    """What a clean run prints, with its times left out."""
    done = run(program, *args)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return untimed(done.stdout)


def untimed(text):
    return re.sub(r"-?\d+\.\d+ ms", "... ms", text)
