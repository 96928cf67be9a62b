"""The kmeans program, by exit code and output."""

import os
import re
import subprocess

import pytest

SAMPLE = "inputs/random-n2048-d16-c16.txt"
GRADED = f"-k 16 -t 1e-5 -d 16 -i {SAMPLE} -m 200 -s 8675309"
FOUR_POINTS = "4\n1 0 0\n2 0 2\n3 1e1 0.0\n4 10 +2"


@pytest.fixture
def kmeans(bin_dir, repo_dir):
    def run(flags, *words, gpu=False, stdout=subprocess.PIPE):
        env = os.environ if gpu else {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        command = [bin_dir / "kmeans", *flags.split(), *words]
        return subprocess.run(
            command, cwd=repo_dir, env=env, stdout=stdout, stderr=subprocess.PIPE, text=True
        )

    return run


@pytest.fixture
def write(tmp_path):
    def to_file(text):
        path = tmp_path / "my points.txt"
        path.write_text(text)
        return path

    return to_file


def result(done):
    """The iterations, and all that follows the first line."""
    assert done.returncode == 0, done.stderr
    match = re.fullmatch(r"(\d+),\d+\.\d{6}\n(.*)", done.stdout, re.DOTALL)
    assert match, done.stdout[:200]
    return int(match[1]), match[2]


def details(done):
    return dict(line.split(": ", 1) for line in done.stderr.splitlines())


def assert_refused(done, code, *words):
    assert done.returncode == code
    assert not done.stdout
    assert re.fullmatch(r"kmeans: .+\n", done.stderr)
    for word in words:
        assert word in done.stderr


def test_labels_and_centroids_have_the_labs_format(kmeans, write):
    path = write(FOUR_POINTS)  # this seed starts from rows 2 and 0
    assert result(kmeans("-k 2 -d 2 -i", path)) == (2, "clusters: 1 1 0 0\n")
    centroids = "0 10.000000 1.000000 \n1 0.000000 1.000000 \n"
    assert result(kmeans("-k 2 -d 2 -c -i", path)) == (2, centroids)
    assert result(kmeans("-k 2 -d 2 -c --float32 -i", path)) == (2, centroids)


@pytest.mark.parametrize(
    "start, iterations, rows",
    [
        ("", 12, "1466 15 1572 52 "),
        ("--rng libc", 12, "1466 15 1572 52 "),
        ("--rng lcg", 18, "997 470 455 84 "),
        ("-p", 2, "1466 16 1568 51 "),
    ],
)
def test_starts(kmeans, start, iterations, rows):
    done = kmeans(f"{GRADED} {start} --verbose")
    assert result(done)[0] == iterations
    assert details(done)["start"].startswith(rows)


def test_the_defaults_are_the_autograders_flags(kmeans):
    done = kmeans(f"-k 16 -i {SAMPLE}")
    assert result(done) == result(kmeans(GRADED))
    assert done.stderr == ""


def test_the_printed_time_is_the_loops_over_the_iterations(kmeans):
    done = kmeans(f"{GRADED} --verbose")
    times = {name: float(text[:-3]) for name, text in details(done).items() if text[-3:] == " ms"}
    assert {"reading", "transfer", "seeding", "loop"} <= times.keys()
    each = float(done.stdout.split("\n")[0].split(",")[1])
    assert each > 0
    assert each * 12 == pytest.approx(times["loop"], abs=1e-3)


def test_stopping(kmeans, write):
    assert result(kmeans(f"{GRADED} -m 3"))[0] == 3
    path = write("2\n1 0\n2 1\n")  # from either row, the centroid moves by 0.5
    assert result(kmeans("-k 1 -t 0.5 -i", path))[0] == 1
    assert result(kmeans("-k 1 -t 0.4 -i", path))[0] == 2  # 0.5 squared would stop at once
    assert kmeans("-k 1 -m 0 -c -i", path).stdout == "0,0.000000\n0 1.000000 \n"


def test_an_empty_cluster_keeps_its_centroid(kmeans, write):
    done = kmeans("-k 2 -m 1 -c -i", write("4\n1 5\n2 1\n3 5\n4 1\n"))
    assert result(done)[1] == "0 3.000000 \n1 5.000000 \n"


def test_plus_plus_on_identical_points_takes_the_lowest_rows_left(kmeans, write):
    done = kmeans("-k 3 -p --verbose -i", write("3\n1 7\n2 7\n3 7\n"))
    assert details(done)["start"] == "2 0 1"


def test_float32_rounds_the_points(kmeans, write):
    path = write("1\n1 16777217\n")
    assert result(kmeans("-k 1 -c -i", path))[1] == "0 16777217.000000 \n"
    assert result(kmeans("-k 1 -c --float32 -i", path))[1] == "0 16777216.000000 \n"


def test_a_negative_seed_wraps(kmeans):
    wrapped = result(kmeans(f"{GRADED} -s -1"))
    assert wrapped == result(kmeans(f"{GRADED} -s 4294967295"))
    assert wrapped != result(kmeans(GRADED))


@pytest.mark.parametrize("engine", ["fused", "thrust"])
def test_without_a_gpu_these_engines_run_on_the_cpu_and_say_so(kmeans, engine):
    done = kmeans(f"{GRADED} --{engine}")
    if engine == "thrust" and "not built" in done.stderr:
        pytest.skip("this build has no Thrust")
    assert result(done) == result(kmeans(GRADED))
    assert re.fullmatch(f"kmeans: no GPU .* {engine} engine runs on the CPU\n", done.stderr)


@pytest.mark.parametrize(
    "flags, engine", [("-g", "basic"), ("-f", "shmem"), ("-g -f", "shmem"), ("-fg", "shmem")]
)
def test_without_a_gpu_these_engines_are_refused(kmeans, flags, engine):
    assert_refused(kmeans(f"{GRADED} {flags}"), 1, "no GPU", engine)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "start, flags, engine",
    [
        ("", "-g", "basic"),
        ("--rng lcg -c", "-g -f", "shmem"),
        ("-c", "--thrust", "thrust"),
        ("-p", "--fused", "fused"),
    ],
)
def test_gpu_engines(kmeans, start, flags, engine):
    done = kmeans(f"{GRADED} {start} {flags} --verbose", gpu=True)
    assert result(done) == result(kmeans(f"{GRADED} {start}"))
    assert details(done)["engine"] == engine
    assert int(details(done)["multiprocessors"]) > 0


@pytest.mark.parametrize(
    "flags, word",
    [
        ("", "-k"),
        ("-k 2", "-i"),
        (f"{GRADED} -k 0", "-k"),
        (f"{GRADED} -k 2x", "2x"),
        (f"{GRADED} -k 99999999999999999999", "-k"),
        (f"{GRADED} -d 1.5", "-d"),
        (f"{GRADED} -m -1", "-m"),
        (f"{GRADED} -t -1", "-t"),
        (f"{GRADED} -t nan", "-t"),
        (f"{GRADED} -s 4294967296", "-s"),
        (f"{GRADED} --rng mt", "lcg"),
        (f"{GRADED} --rng lcg -p", "k-means++"),
        (f"{GRADED} -g --thrust", "one engine"),
        (f"{GRADED} --fused --thrust", "one engine"),
        (f"{GRADED} -zc", "-z"),
        (f"{GRADED} --colour", "--colour"),
        (f"{GRADED} --fused=yes", "--fused=yes"),
        (f"{GRADED} -k", "-k needs a value"),
        (f"{GRADED} points.txt", "points.txt"),
    ],
)
def test_bad_flags(kmeans, flags, word):
    assert_refused(kmeans(flags), 2, word)


@pytest.mark.parametrize(
    "flags, text, words",
    [
        ("-k 2 -d 3", FOUR_POINTS, ["-d is 3", "2 coordinates"]),
        ("-k 5", FOUR_POINTS, ["-k is 5", "4 points"]),
        ("-k 1", "", ["empty"]),
        ("-k 1", "7\n1 0.125 0.25\n2 0.375 0.5\n", ["7"]),
        ("-k 1", "1000000000000\n1 0 0\n", ["1000000000000"]),
        ("-k 1", "2\n1 0 0\n2 0\n", ["line 3"]),
        ("-k 1", "2\n1 0 0\n2 0 nan\n", ["line 3"]),
        ("-k 1", "2\n1 0 0\n2 0 inf\n", ["line 3"]),
        ("-k 1", "2\n1 0 0\n2 0 1e200\n", ["line 3"]),
        ("-k 1 --float32", "2\n1 0 0\n2 0 1e50\n", ["line 3"]),
        ("-k 1", "2\n1 0 0\n2 0 zero\n", ["line 3", "zero"]),
        ("-k 1", "x,y\n0,0\n", ["line 1", "number of points"]),
        ("-k 1", "2 2\n1 0 0\n2 0 0\n", ["line 1", "number of points"]),
        ("-k 1", "2\n", ["0 points", "claims 2"]),
        ("-k 1", "1\n1 0\n2 0\n", ["line 3", "more than the 1"]),
        ("-k 1", "2\r\n\r\n1 0 0\r\n2 0 0 0\r\n", ["line 4", "3 coordinates"]),
        ("-k 1", "2\n0.5 0.25\n0.75 1\n", ["line 2", "row number"]),
        ("-k 1", "2\n1,0,0\n2,0,0\n", ["line 2", "spaces"]),
        ("-k 1", "1\n1 0,5 1\n", ["line 2", '"0,5"']),
        ("-k 1", "9\n1 0 0 0 0\n2 0 0 0 0\n3 0", ["line 4"]),
    ],
)
def test_bad_files(kmeans, write, flags, text, words):
    assert_refused(kmeans(f"{flags} -i", write(text)), 1, "my points.txt", *words)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FOUR_POINTS,
        FOUR_POINTS.replace("\n", "\r\n") + "\r\n",
        FOUR_POINTS.replace("\n", "\r"),
        FOUR_POINTS.replace("\n", " \n\n  ") + "\n\n",
        FOUR_POINTS.replace(" ", "\t"),
        "# four points\n" + FOUR_POINTS,
        FOUR_POINTS.replace("1 0 0", "1 1e-400 -0.0E+00"),
    ],
)
def test_files_as_people_save_them(kmeans, write, text):
    centroids = "0 10.000000 1.000000 \n1 0.000000 1.000000 \n"
    assert result(kmeans("-k 2 -c -i", write(text))) == (2, centroids)


def test_a_missing_file(kmeans):
    assert_refused(kmeans("-k 1 -i absent.txt"), 1, "absent.txt", "No such file")


def test_a_full_disk_is_an_error(kmeans):
    with open("/dev/full", "w") as full:
        assert_refused(kmeans(GRADED, stdout=full), 1, "standard output")


def test_help_and_the_manual_name_the_same_flags(kmeans, repo_dir):
    done = kmeans("--help")
    assert done.returncode == 0
    in_help = set(re.findall(r"^  (?:-h, )?(--?\w+)", done.stdout, re.MULTILINE))
    manual = (repo_dir / "docs/lab.md").read_text()
    first_cells = " ".join(re.findall(r"^\| (`-.*?) \|", manual, re.MULTILINE))
    assert in_help == set(re.findall(r"`(--?\w+)", first_cells))
    assert re.fullmatch(r"kmeans \d+\.\d+\.\d+\n", kmeans("--version").stdout)
