"""The tutorial quotes the lessons and the solutions truly, and its pictures can be drawn again."""

import re
import subprocess
import sys
import textwrap

import pytest
from running import SYSTEMS, output


def squeeze(text):
    return " ".join(text.split())


@pytest.fixture
def tutorial(repo_dir):
    return (repo_dir / "docs/tutorial.md").read_text()


@pytest.mark.parametrize(
    "language, source", [("cpp", "{}_*.cu"), ("text", "expected/lesson{}.txt")]
)
def test_quotations_come_from_their_lesson(repo_dir, tutorial, language, source):
    quotations = [
        (number, piece)
        for number, section in re.findall(r"\n## (\d)\.(.*?)(?=\n## )", tutorial, re.DOTALL)
        for block in re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)
        for piece in re.split(r"(?:// )?\.\.\.$", block, flags=re.MULTILINE)
    ]
    assert quotations
    for number, piece in quotations:
        [path] = (repo_dir / "demos/lessons").glob(source.format(number))
        assert squeeze(piece) in squeeze(path.read_text())


def answers(tutorial):
    """The program, the exercise and the output of each solution that the text shows."""
    return re.findall(r"\$ build/bin/(solutions\S+) (\d\.\d)\n(.*?)```", tutorial, re.DOTALL)


def test_every_exercise_shows_its_answer(tutorial):
    exercises = [
        f"{lesson}.{number}"
        for lesson, section in re.findall(r"\n## (\d)\.(.*?)(?=\n## )", tutorial, re.DOTALL)
        for number in re.findall(r"^(\d)\. ", section.split("**Exercises**")[1], re.MULTILINE)
    ]
    assert exercises
    assert exercises == [exercise for _, exercise, _ in answers(tutorial)]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_solutions_print_those_answers(bin_dir, tutorial, system):
    shown = [answer for answer in answers(tutorial) if answer[0].endswith(system)]
    assert shown
    for program, exercise, text in shown:
        assert output(bin_dir / program, exercise) == textwrap.dedent(text), exercise


def test_the_script_draws_every_picture(repo_dir, tutorial, tmp_path):
    pytest.importorskip("matplotlib")
    subprocess.run(
        [sys.executable, repo_dir / "demos/lessons/figures/draw.py", tmp_path], check=True
    )
    shown = set(re.findall(r"\(images/(.*?)\)", tutorial))
    assert shown == {path.name for path in tmp_path.iterdir()}
    assert all((repo_dir / "docs/images" / name).exists() for name in shown)
