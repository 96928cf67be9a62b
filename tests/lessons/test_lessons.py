"""Each lesson prints what demos/lessons/expected holds, on the CPU and on the GPU alike."""

import re

import pytest
from newest_cccl import include_folder
from running import LESSONS, SAMPLE, output, run


def arguments(number):
    return SAMPLE if number >= 7 else []


def expected(number):
    return (LESSONS / f"expected/lesson{number}.txt").read_text()


@pytest.mark.parametrize("number", [3, 7])
def test_a_lesson_that_stands_alone(bin_dir, number):
    assert output(bin_dir / f"lesson{number}-cpu", *arguments(number)) == expected(number)


@pytest.mark.gpu
@pytest.mark.parametrize("number", range(1, 9))
def test_on_the_gpu(bin_dir, number):
    assert output(bin_dir / f"lesson{number}-gpu", *arguments(number)) == expected(number)


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5, 7, 8])
def test_on_the_cpu_under_address_sanitizer(bin_dir, number):
    program = bin_dir / "solutions-cpu"
    assert output(program, number, *arguments(number)) == expected(number)
    assert b"__asan_report_store" in program.read_bytes()


@pytest.mark.parametrize("number", range(1, 9))
def test_a_gpu_lesson_says_when_there_is_no_gpu(bin_dir, number):
    done = run(bin_dir / f"lesson{number}-gpu", *arguments(number), CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "No GPU was found" in done.stderr


def test_the_lessons_were_built_against_the_newest_cccl(bin_dir):
    """A warning would have stopped the build."""
    if not include_folder():
        pytest.skip("nvidia-cuda-cccl is not installed")
    header = (include_folder() / "thrust/version.h").read_text()
    version = re.search(r"#define THRUST_VERSION (\d+)", header)[1]
    assert output(bin_dir / "solutions-cpu", "--version") == f"Thrust {version}\n"
