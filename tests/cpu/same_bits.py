"""Two builds of the programs give the same bytes. scripts/other-builds.sh runs it.

usage: same_bits.py BIN OTHER_BIN [EMULATOR...]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def tables():
    """(name, points, options), with points that are hard for a filter or a sum."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(3000, 37))
    blobs = noise + 3 * random.normal(size=(30, 37))[random.integers(30, size=len(noise))]
    for kind in ("float32", "float64"):
        tiny = np.finfo(kind).smallest_normal
        for name, points in {
            "blobs": blobs,
            "far from the origin": blobs + 1e6,
            "a sentinel": np.vstack([blobs / 1000, np.full(37, 1e30)]),
            "subnormal": blobs * (tiny / 8 if kind == "float32" else 1e-160),
            "ties on a grid": random.integers(4, size=(3000, 5)),
            "too few distinct": blobs[random.integers(7, size=300)],
            "two columns": blobs[:, :2],
            "one column": blobs[:, :1],
        }.items():
            yield f"{name}, {kind}", points.astype(kind), "--no-refine"
        for options in (
            "--metric cosine",
            "--standardize",
            "--weights 1",
            "--init scalable",
            "--algorithm grow",
            "--max-size 100",
            "--balance 0.5",
            "--refine",
            "--engine seq",
        ):
            yield f"{options}, {kind}", (blobs[:1000] + 20).astype(kind), options
    for kind in ("float16", "int8", "uint8"):
        for options in ("--no-refine", "--algorithm grow"):
            yield f"{options}, {kind}", (blobs * 4 + 64).clip(0, 127).astype(kind), options


def commands(folder):
    subprocess.check_call([sys.executable, ROOT / "inputs/make_samples.py", folder])
    for sample in sorted(folder.glob("random-*.txt")):
        d = re.search(r"-d(\d+)", sample.name)[1]
        for flags in ("-c", "-c --fused", "--fused", "-c -p --fused"):
            options = f"-k 16 -d {d} -m 200 -t 1e-5 -s 8675309 {flags}".split()
            yield f"{sample.name} {flags}", ["kmeans", "-i", sample, *options]
        yield sample.name, ["keymeans", "fit", sample, "-k", "16", "--json"]
    for name, points, options in tables():
        np.save(folder / "points.npy", points)
        options = f"-k 32 --max-iter 20 --json --labels labels {options}".split()
        yield name, ["keymeans", "fit", "points.npy", *options]


def output(launch, folder, program, *arguments):
    (folder / "labels").write_text("")
    done = subprocess.run(
        [*launch[:-1], Path(launch[-1]).resolve() / program, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and done.stdout, done.stderr
    printed = done.stdout
    if program == "kmeans":  # its first line has the iterations, and then their time
        printed = re.sub(r",.*", "", printed, count=1)
    return printed, (folder / "labels").read_text()


def main(own, other, *emulator):
    with tempfile.TemporaryDirectory() as scratch:
        folder, count = Path(scratch), 0
        for name, command in commands(folder):
            expected = output([own], folder, *command)
            assert output([*emulator, other], folder, *command) == expected, name
            count += 1
    print(f"{other} gives the bits of {own} in all {count} runs")


if __name__ == "__main__":
    main(*sys.argv[1:])
