"""The C package, used from outside the checkout with the examples of docs/c-api.md."""

import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

PAGE = "docs/c-api.md"
EXPECTED_OUTPUT = "centroids 1 and 11, inertia 4\n"


def run(*command, cwd=None, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(bin_dir, tmp_path_factory):
    """An installation, moved since, so that a path fixed at install time would show."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", bin_dir.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    (path,) = prefix.rglob("libkeymeans.so")
    return path


@pytest.fixture
def project(code_blocks, tmp_path):
    (tmp_path / "main.c").write_text(code_blocks(PAGE, "c")[0])
    return tmp_path


def build_with_cmake(project, lists, *options):
    (project / "CMakeLists.txt").write_text(lists)
    run("cmake", "-S", project, "-B", project / "build", *options)
    run("cmake", "--build", project / "build", "--parallel", "2")
    assert run(project / "build" / "app") == EXPECTED_OUTPUT


def needed(binary):
    return re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", binary))


def test_exports_the_listed_names_which_are_the_headers(library, prefix):
    listed = Path(__file__).with_name("exports.txt").read_text().split()
    exported = [
        line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()
    ]
    header = (prefix / "include" / "keymeans.h").read_text()
    declared = re.findall(r"^KM_API [^(]*\b(km_\w+)\(", header, re.MULTILINE)
    assert sorted(exported) == sorted(declared) == listed


def test_has_a_soname_and_needs_no_driver_toolkit_or_mpi(library):
    assert re.search(r"SONAME\s+libkeymeans\.so\.0\n", run("objdump", "-p", library))
    assert not [name for name in needed(library) if re.match("lib(cu|nv|mpi)", name)]


def test_installed_programs_run(prefix, repo_dir):
    sample = repo_dir / "inputs" / "random-n2048-d16-c16.txt"
    assert "inertia" in run(prefix / "bin" / "keymeans", "fit", sample, "-k", "16", "--json")
    flags = ["-k", "16", "-d", "16", "-m", "200", "-t", "1e-5", "-s", "8675309"]
    assert run(prefix / "bin" / "kmeans", "-i", sample, *flags).startswith("12,")


def test_find_package(prefix, project, code_blocks):
    build_with_cmake(project, code_blocks(PAGE, "cmake")[0], f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "libkeymeans.so.0" in needed(project / "build" / "app")


def test_find_package_static(prefix, project, code_blocks):
    lists = code_blocks(PAGE, "cmake")[0].replace("REQUIRED", "REQUIRED COMPONENTS static")
    lists = lists.replace("keymeans::keymeans", "keymeans::static")
    build_with_cmake(project, lists, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "libkeymeans.so.0" not in needed(project / "build" / "app")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(library, project, static):
    query = ["pkg-config", "--cflags", "--libs", *(["--static"] * static), "keymeans"]
    flags = run(*query, PKG_CONFIG_PATH=library.parent / "pkgconfig")
    if static:
        flags = flags.replace("-lkeymeans", "-l:libkeymeans.a")
    run("cc", "main.c", *flags.split(), "-o", "app", cwd=project)
    assert run(project / "app", LD_LIBRARY_PATH="" if static else library.parent) == EXPECTED_OUTPUT


FIRST_RELEASE = {
    "source.c": "fit 1 22, inertia 52, sizes 2 2, watched 1\n"
    "row 1: label 0, squared 9, other 18; moments 12 104; seeded 1\n"
    "batch 16 1\n"
    "too few points\n",
    "binary.c": "centroids 0 4.8, inertia 43.36, size 4, converged 0, engine 1\n",
}


@pytest.mark.parametrize("name", FIRST_RELEASE)
def test_programs_of_the_first_release(name, prefix, library, tmp_path):
    source = Path(__file__).with_name("first_release") / name
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include"]
    run("cc", *flags, source, library, "-o", tmp_path / "app")
    assert run(tmp_path / "app", LD_LIBRARY_PATH=library.parent) == FIRST_RELEASE[name]


def test_as_a_subproject_it_builds_the_libraries_alone(project, code_blocks, repo_dir):
    """It is also the build with no CUDA, no Thrust and no OpenMP."""
    options = [f"-DKEYMEANS_{part}=OFF" for part in ("CUDA", "THRUST", "OPENMP")]
    (project / "keymeans").symlink_to(repo_dir)
    lists, by_add_subdirectory, by_fetch_content = code_blocks(PAGE, "cmake")
    for lines in (by_add_subdirectory, by_fetch_content):
        build_with_cmake(project, re.sub(r"find_package.*\n", lines, lists), *options)
    assert "Total Tests: 0" in run("ctest", "-N", "--test-dir", project / "build" / "keymeans")
    assert not list((project / "build" / "keymeans").glob("bin/*"))


def test_cpack_makes_a_tarball_and_a_deb(bin_dir, tmp_path):
    run("cpack", "--config", bin_dir.parent / "CPackConfig.cmake", "-B", tmp_path)
    (tarball,), (deb,) = tmp_path.glob("*.tar.gz"), tmp_path.glob("*.deb")
    with tarfile.open(tarball) as archive:
        listings = ["\n".join(archive.getnames()), run("dpkg-deb", "--contents", deb)]
    for listing in listings:
        for name in ("bin/keymeans", "keymeans.h", "libkeymeans.so.0", "libkeymeans.a", ".pc"):
            assert name in listing
    assert "libc6" in run("dpkg-deb", "--field", deb, "Depends")
