"""The manual is short, its links lead somewhere, and its commands run."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANUAL = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, "CHANGELOG.md", "SUBMISSION.md"]
PROOFS = "docs/numerics.md"
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)

# The blocks that are not `sh`, and the test in tests/ that runs them or compares them with a run.
RUN_ELSEWHERE = {
    ("docs/c-api.md", "c cmake"): "package/test_c_package.py",
    ("docs/c-api.md", "text"): "library/CMakeLists.txt",
    ("docs/codebooks.md", "python"): "python/test_codebooks.py",
    ("docs/demo-likelihood.md", "console"): "demos/test_likelihood.py",
    ("docs/demo-matrix.md", "console"): "demos/test_matrix.py",
    ("docs/demo-strips.md", "console"): "demos/test_strips.py",
    ("docs/formats.md", "text"): "tool/test_fit.py",
    ("docs/python.md", "python"): "python/test_docs.py",
    ("docs/tool.md", "text"): "manual/test_manual.py",
    ("docs/tutorial.md", "console cpp text"): "lessons/test_tutorial.py",
}

# These build, install, measure, need a GPU, or have a suite of their own. They are only checked.
NOT_RUN = re.compile(
    r"(\w+=\S* )*(make|cmake|pip|nvcc|mpirun|compute-sanitizer|bash|python3|build/bin/lesson\S+"
    r"|(bench|scripts|tests)/\S+\.(py|sh))( |$)"
)


def read(name):
    return (ROOT / name).read_text("utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def commands(page):
    """The lines of the `sh` blocks and the indented ones. In the proofs, those are formulas."""
    blocks = [text for language, text in FENCED.findall(read(page)) if language == "sh"]
    if page != PROOFS:
        blocks += re.findall(r"(?<=\n\n)(?: {4}.*\n)+", prose(page))
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [line.strip() for line in lines if line.strip()]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def sources():
    """{path: text} of the project's code and build files."""
    folders = ".ci bench cli cmake core demos host_ref include io ops pipeline python scripts tests"
    paths = [path for folder in folders.split() for path in (ROOT / folder).rglob("*")]
    paths += [ROOT / "CMakeLists.txt", ROOT / "Makefile", *ROOT.glob("inputs/*.py")]
    return {
        path.relative_to(ROOT).as_posix(): path.read_text("utf-8", "replace")
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_it_is_under_16000_words_without_the_proofs():
    words = [word for page in MANUAL if page != PROOFS for word in read(page).split()]
    assert sum(not re.fullmatch(r"\||[|:]*---[-|:]*", word) for word in words) < 16_000


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors(page):
    for link in re.findall(r"\]\(([^)]*)\)", prose(page)):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = (ROOT / page).parent / name if name else ROOT / page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert [page for page in MANUAL[1:] if f"]({page})" not in read("README.md")] == []


def test_the_code_names_only_pages_that_exist(sources):
    named = {page for text in sources.values() for page in re.findall(r"docs/[\w-]+\.md", text)}
    assert named <= set(MANUAL)


@pytest.mark.parametrize("page", PAGES)
def test_the_names_and_files_that_it_quotes_exist(page, sources):
    code, quoted = "\n".join(sources.values()), " ".join(spans(page) + commands(page))
    names = re.findall(r"(?:\b|-D)((?:km|KM|KEYMEANS)_\w+)", quoted)
    assert [name for name in names if name not in code] == []
    files = re.findall(r"[\w/-]+\.(?:cuh?|h|[ch]pp|c|py|sh)\b", " ".join(spans(page)))
    assert [name for name in files if not any(f"/{p}".endswith(f"/{name}") for p in sources)] == []


@pytest.mark.parametrize("page", MANUAL)
def test_every_block_has_a_test(page):
    claimed = {"sh"}
    for (name, languages), test in RUN_ELSEWHERE.items():
        assert (ROOT / "tests" / test).exists()
        claimed.update(languages.split() if name == page else [])
    assert {language for language, _ in FENCED.findall(read(page))} <= claimed


@pytest.mark.parametrize("page", PAGES)
def test_the_other_commands_have_their_targets_scripts_and_flags(page, sources):
    for command in filter(NOT_RUN.match, commands(page) + spans(page)):
        words = [word for word in shlex.split(command, comments=True) if "=" not in word]
        if words[0] == "make":
            subprocess.run(["make", "-n", *words[1:]], cwd=ROOT, check=True, capture_output=True)
        for number in re.findall(r"bin/lesson(\d)", command):
            assert list(ROOT.glob(f"demos/lessons/{number}_*.cu")), command
        for target in re.findall(r"--target ([a-z_]+)", command):
            assert any(target in sources[p] for p in sources if "CMakeLists" in p), command
        for path in filter(re.compile(r"(\.ci|bench|demos|inputs|scripts|tests)/").match, words):
            if "/random-" not in path:  # a sample that the command before makes
                script = read(path)
                flags = [word for word in words[words.index(path) :] if word.startswith("--")]
                assert [flag for flag in flags if flag not in script] == [], command


@pytest.mark.parametrize("page", [page for page in MANUAL if commands(page)])
def test_its_commands_run(page, bin_dir, tmp_path):
    script = "\n".join(command for command in commands(page) if not NOT_RUN.match(command))
    if ".jpg" in script and b"no JPEG" in subprocess.check_output([bin_dir / "keymeans", "info"]):
        pytest.skip("built without libjpeg")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(bin_dir)
    for folder in ("docs", "inputs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{bin_dir}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    if page == "docs/tool.md":
        [shown] = [text for language, text in FENCED.findall(read(page)) if language == "text"]
        assert all(piece in done.stdout for piece in shown.split("...\n"))
