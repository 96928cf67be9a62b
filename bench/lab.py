#!/usr/bin/env python3
"""Print the milliseconds an iteration that kmeans reports for each engine and sample, beside the
targets, and its reading time beside numpy.loadtxt's."""

import argparse
import json
from pathlib import Path

from lab_runs import ROOT, Record, figure, measure, sample_name, table

# Milliseconds an iteration on an H100, for the three samples.
FUSED_TARGETS = (0.015, 0.020, 0.030)


def iteration_times(data: Record, engine: str) -> list[float]:
    return [sample["ms"][engine]["iteration"] for sample in data["samples"]]


def iteration_table(data: Record) -> str:
    samples = data["samples"]
    rows = [["iterations", *(str(sample["iterations"]) for sample in samples)]]
    for engine in samples[0]["ms"]:
        rows.append([f"{engine}, ms", *map(figure, iteration_times(data, engine))])
    return table(["n × d", *map(sample_name, samples)], rows)


def target_table(data: Record) -> str:
    reading = [data["samples"][-1]["ms"]["seq"]["reading"]]
    goals = [("kmeans reads the largest before numpy.loadtxt", reading, [data["loadtxt ms"]])]
    if data["machine"]["gpu"]:
        seq, thrust, basic, shmem, fused = (
            iteration_times(data, engine) for engine in ("seq", "thrust", "basic", "shmem", "fused")
        )
        goals += [
            ("fused is within its H100 target", fused, list(FUSED_TARGETS)),
            ("thrust beats seq", thrust, seq),
            ("shmem beats basic on the largest", shmem[-1:], basic[-1:]),
        ]
    rows = []
    for goal, found, limits in goals:
        met = ["yes" if a <= b else "NO" for a, b in zip(found, limits, strict=True)]
        rows.append([goal, *map(" / ".join, (map(figure, found), map(figure, limits), met))])
    return table(["target", "measured, ms", "against, ms", "met"], rows)


def add_measuring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bin", type=Path, default=ROOT / "build" / "bin", help="the programs [build/bin]"
    )
    parser.add_argument(
        "--runs", type=int, default=3, choices=range(1, 100), metavar="N", help="of a median [3]"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_measuring_options(parser)
    parser.add_argument("--load", type=Path, metavar="FILE", help="bench/report.py's measurements")
    args = parser.parse_args()
    data = json.loads(args.load.read_text()) if args.load else measure(args.bin, args.runs)

    machine = data["machine"]
    print(f"{machine['gpu'] or 'No GPU'}; {machine['cpu']}, {machine['cpu threads']} threads.")
    print(f"Runs in each median: {data['runs']}. NumPy {machine['numpy']}.", end="\n\n")
    print(iteration_table(data), target_table(data), sep="\n\n")


if __name__ == "__main__":
    main()
