"""sweep, generate, grade, info, the help, and the commands in the manual."""

import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from harness import blobs, tool_fixture  # noqa: F401

COMMANDS = ["fit", "predict", "sweep", "generate", "grade", "info"]


def silhouette(points, labels):
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    member = labels[:, None] == np.arange(labels.max() + 1)
    sums, sizes = distances @ member, member.sum(0)
    within = sums[member] / (sizes[labels] - 1)
    between = np.where(member, np.inf, sums / sizes).min(1)
    return np.mean((between - within) / np.maximum(between, within))


def test_sweep_agrees_with_fit(tool):
    points = blobs(300, 5, 4)
    tool.write("t.npy", points)
    results = tool.json("sweep t.npy -k 1..4,6 --seed 3 --plot p.svg")["results"]
    assert [row["k"] for row in results] == [1, 2, 3, 4, 6] and results[0]["silhouette"] is None
    for row in results[1:]:
        assert tool.json("fit t.npy --seed 3 --labels l -k", row["k"])["inertia"] == row["inertia"]
        assert row["silhouette"] == pytest.approx(silhouette(points, np.array(tool.labels("l"))))
    assert "highest at k = 4" in "".join(ET.fromstring(tool.read("p.svg")).itertext())
    assert re.search(rb"\n +4 .*highest silhouette", tool.run("sweep t.npy -k 2..6 --seed 3"))


def test_generate_gives_the_same_blobs_in_every_format(tool):
    generate = "generate -n 900 -d 3 -k 4 --spread 0.5 --seed 2 --float32"
    tool.run(generate, "t.npy --labels truth")
    points, truth = np.load(tool.folder / "t.npy"), np.array(tool.labels("truth"))
    assert points.shape == (900, 3) and set(truth) == {0, 1, 2, 3}
    assert points[truth == 0].std(0) == pytest.approx(0.5, rel=0.2)
    expected = tool.json("fit t.npy -k 4")
    for name in ("t.csv", "t.tsv", "t.fvecs"):
        tool.run(generate, name)
        assert tool.json("fit -k 4 --float32", name) == expected
    lab = tool.run(generate, "--format lab")
    assert lab.startswith(b"900\n1 ") and tool.json("fit - -k 4 --float32", input=lab) == expected


def test_grade_labels(tool):
    tool.write("in.txt", "4\n1 0 0\n2 1 0\n3 9 9\n4 9 8\n")
    grade = "grade - --input in.txt"
    assert tool.run(grade, input=b"2,0.1\nclusters: 1 1 0 0").startswith(b"PASS")
    assert tool.run(grade, input=b"2,0.1\nclusters: 1 0 0 0", code=1).startswith(b"FAIL: 1 of 4")
    assert "3 labels, for 4" in tool.error(grade, input=b"2,0.1\nclusters: 1 1 0")
    assert "--input" in tool.error("grade -", input=b"2,0.1\nclusters: 1")
    assert "not what kmeans prints" in tool.error("grade in.txt")


def test_grade_centroids(tool):
    tool.write("answer.txt", "0 0.50000 0.00000\n1 9.00000 8.50000\n")
    tool.write("out.txt", "2,0.1\n0 9.000000 8.500010 \n1 0.500000 0.000000 \n")
    assert tool.run("grade out.txt --answer answer.txt").startswith(b"PASS")
    assert tool.run("grade out.txt --answer out.txt").startswith(b"PASS")
    assert tool.run("grade out.txt --answer answer.txt --tolerance 1e-6", code=1).startswith(
        b"FAIL"
    )


def test_info_and_version(tool):
    assert re.search(rb"fused +yes.*seq +yes", tool.run("info"), re.S)
    assert re.fullmatch(rb"keymeans \d+\.\d+\.\d+\n", tool.run("--version"))


@pytest.mark.gpu
def test_info_lists_the_gpu(tool):
    assert re.search(rb"cuda:0 .* sm_\d+.*shmem +- +yes", tool.run("info"), re.S)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster", 'no command "cluster"'),
        ("fit -k 2", "name a file"),
        ("fit t -k 2..5 --init start.csv", "cannot be a list"),
        ("fit t --report r.pdf", "HTML"),
        ("fit t --centroids-only --report r.html", "no labels for --report"),
        ("fit t -k", "-k needs a value"),
        ("fit t -k 0", "-k needs a whole number"),
        ("fit t -k 2.5", "-k needs a whole number"),
        ("grade t u", '"u" is one argument too many'),
        ("fit t - - -k 2", "only one input"),
        ("fit t -k 2 --algorithm elkan", "--algorithm needs"),
        ("fit t -k 2 --effort 0.1", "--effort needs"),
        ("fit t -k 2 --max-size 0", "--max-size needs"),
        ("fit t -k 2 --balance 1.5", "--balance needs"),
        ("fit t -k 2 --centroids-only --labels a", "no labels for --labels"),
        ("fit t -k 2 --centroids-only -o a.csv", "no labels for --output"),
        ("fit t -k 2 --centroids-only --plot p.svg", "no labels for --plot"),
        ("fit t -k 2 --nope", "no option --nope"),
        ("fit t -k 2 --tol -1", "--tol needs"),
        ("fit t -k 2 --seed -1", "--seed needs"),
        ("fit t -k 2 --engine fast", "--engine needs"),
        ("fit t -k 2 --device gpu7", "--device needs"),
        ("fit t -k 2 --memory-limit 2X", "--memory-limit needs"),
        ("fit t -k 2 --json --labels -", "only one result"),
        ("fit t -k 2 --labels a --model a", "both name a"),
        ("fit t -k 2 --plot p.png", "SVG"),
        ("predict t", "needs --model"),
        ("predict t --model m --refine", "no option --refine"),
        ("sweep t -k 5..2", "-k"),
    ],
)
def test_usage_errors(tool, arguments, cause):
    assert cause in tool.error(arguments, code=2) and tool.notes.count("\n") == 1


def test_a_gpu_that_is_not_there(tool):
    assert re.search("GPU|CUDA", tool.refusal("1\n2\n", "--device cuda:99"))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_option(tool, repo_dir, command):
    usage = tool.run(command, "--help").decode()
    manual = "".join((repo_dir / f"docs/{p}.md").read_text() for p in ("tool", "formats", "lab"))
    assert usage.startswith(f"Usage: keymeans {command}") and f"keymeans {command}" in manual
    assert [option for option in re.findall(r"--[a-z][-\w]+", usage) if option not in manual] == []
