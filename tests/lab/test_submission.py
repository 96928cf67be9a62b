"""The archive for the autograder, and the script that checks it."""

import os
import re
import subprocess
import sys
import tarfile

import pytest


@pytest.fixture
def check(repo_dir, bin_dir):
    def run(archive):
        # This is about the archive's contents. The slow compilers have their turn elsewhere.
        env = {**os.environ, "CMAKE_FLAGS": "-DKEYMEANS_CUDA=OFF -DKEYMEANS_THRUST=OFF"}
        env.pop("KEYMEANS_REQUIRE_GPU", None)
        env.pop("MAKEFLAGS", None)  # it carries the variables of a `make test` above
        env.pop("BUILD", None)
        script = repo_dir / "scripts/check_submission.py"
        folders = ["--bin", bin_dir, "--samples", bin_dir.parent / "samples"]
        command = [sys.executable, script, archive, *folders]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


def archive_of(folder, submit):
    (folder / "submit").write_text(submit)
    with tarfile.open(folder / "archive.tar", "w") as archive:
        archive.add(folder / "submit", "submit")
    return folder / "archive.tar"


@pytest.fixture(scope="module")
def archive(repo_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("packed") / "my work.tar.gz"
    subprocess.run([repo_dir / "scripts/submission.sh", path], check=True)
    return path


@pytest.fixture(scope="module")
def packed(archive):
    """{path: text}"""
    with tarfile.open(archive) as tar:
        return {file.name: tar.extractfile(file).read().decode() for file in tar if file.isfile()}


def links(text):
    return re.findall(r"\]\((.*?)\)", text)


def test_the_archive_is_the_projects_own_files_and_only_the_labs(packed, repo_dir):
    for name, text in packed.items():
        assert text == (repo_dir / name.replace("README", "SUBMISSION")).read_text("utf-8")
    assert {name for name in packed if name.endswith(".md")} == {"README.md", "docs/lab-report.md"}
    others = ("ops/cpu/", "pipeline/extras/", "cli/keymeans/", "io/table", "io/model", "io/svg")
    assert not [name for name in packed if name.startswith(others)]


def test_the_archive_is_short(packed):
    source = r"(?!ops/cuda/fused/).*\.(c|h|cu|cuh|cpp|hpp)"
    lines = [text.count("\n") for name, text in packed.items() if re.fullmatch(source, name)]
    assert sum(lines) <= 8000


def test_the_readme_is_one_page(packed):
    assert packed["README.md"].count("\n") <= 66


def test_the_reading_order_is_short_and_covers_the_lab(packed):
    order = links(re.search(r"## Reading order\n(.*?)\n## ", packed["README.md"], re.S)[1])
    assert len(order) <= 15
    assert sum(packed[name].count("\n") for name in order) <= 1500
    assert "thrust::reduce_by_key" in packed[order[0]]
    others = ["host_ref/lloyd.c", "ops/cuda/basic.cu", "ops/cuda/shmem.cu", "cli/kmeans/start.c"]
    assert set(others) <= set(order)
    assert {f"../{name}" for name in [order[0], *others]} <= set(
        links(packed["docs/lab-report.md"])
    )


def test_no_link_or_include_leaves_the_archive(packed):
    there = {*packed, *map(os.path.dirname, packed)}
    for name, text in packed.items():
        folder = os.path.dirname(name)
        for link in links(text) if name.endswith(".md") else []:
            assert os.path.normpath(os.path.join(folder, link)) in there, name
        # The build below has no nvcc, so it would not miss these.
        if name.endswith((".cu", ".cuh", ".hpp")) or name.startswith("ops/cuda/"):
            for header in re.findall(r'^#include "(.*)"', text, re.M):
                assert {header, f"{folder}/{header}", f"include/{header}"} & there, name


def test_the_archive_builds_and_passes_by_itself(archive, check):
    done = check(archive)
    assert done.returncode == 0, done.stdout + done.stderr
    for name in ("Sequential", "K-means++", "Alternatives"):
        assert f"[{name}] passed" in done.stdout
    assert "[CUDA basic] skipped" in done.stdout


def test_a_wrong_result_and_a_broken_build_fail_the_check(repo_dir, bin_dir, tmp_path, check):
    submit = (repo_dir / "submit").read_text().replace("build/bin", str(bin_dir))
    submit = submit.replace("make kmeans", "true", 2).replace("make kmeans", "false")
    done = check(archive_of(tmp_path, submit.replace("--thrust", "-m 1")))
    assert done.returncode == 1
    assert "[Sequential] passed" in done.stdout
    assert "[Thrust] FAILED" in done.stdout and "are wrong" in done.stdout
    assert "[Alternatives] FAILED: sh -c false" in done.stdout


def test_a_missing_section_fails_the_check(repo_dir, tmp_path, check):
    submit = (repo_dir / "submit").read_text().partition("[Alternatives]")[0]
    done = check(archive_of(tmp_path, submit))
    assert done.returncode == 1
    assert "[Alternatives]" in done.stderr
