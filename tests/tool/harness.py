"""Runs keymeans in a scratch folder. Tests import the fixture `tool` from here."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


class Tool:
    def __init__(self, launcher, folder):
        self.launcher = [str(word) for word in launcher]
        self.folder = folder
        self.notes = ""  # the last run's stderr

    def command(self, *arguments):
        """A string is split at spaces; a Path or a tuple's items stay whole."""
        words = list(self.launcher)
        for argument in arguments:
            if isinstance(argument, str):
                words += argument.split()
            else:
                words += argument if isinstance(argument, tuple) else [str(argument)]
        return words

    def run(self, *arguments, code=0, **options):
        options.setdefault("input", b"")
        done = subprocess.run(
            self.command(*arguments), cwd=self.folder, capture_output=True, timeout=120, **options
        )
        self.notes = done.stderr.decode()
        assert done.returncode == code, self.notes
        return done.stdout

    def start(self, *arguments, **options):
        return subprocess.Popen(self.command(*arguments), cwd=self.folder, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def error(self, *arguments, code=1, **options):
        """The last line on stderr of a run that must fail, and print no result."""
        assert self.run(*arguments, code=code, **options) == b""
        return self.notes.splitlines()[-1]

    def write(self, name, content):
        if isinstance(content, np.ndarray):
            np.save(self.folder / name, content)
        else:
            data = content.encode() if isinstance(content, str) else content
            (self.folder / name).write_bytes(data)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def labels(self, name):
        return [int(line) for line in self.read(name).split()]

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def points(self, content, *arguments, name="table.csv"):
        """The rows that the reader finds, sorted: with k = n, they are the centroids."""
        self.write(name, content)
        n = self.json("fit -k 1", name, *arguments)["n"]
        return sorted(self.json("fit -k", n, name, *arguments)["centroids"])

    def refusal(self, content, *arguments, name="table.csv"):
        self.write(name, content)
        return self.error("fit -k 1", name, *arguments)


@pytest.fixture(name="tool")
def tool_fixture(bin_dir, tmp_path):
    return Tool([bin_dir / "keymeans"], tmp_path)


def blobs(n, d, k, seed=0):
    random = np.random.default_rng(seed)
    return random.uniform(-10, 10, (k, d))[random.integers(k, size=n)] + random.normal(size=(n, d))


def customers(n):
    """A raw table of three kinds of customer, with identifiers, text and gaps."""
    import pandas as pd  # slow to load, and most tests need none

    random = np.random.default_rng(0)
    kind = random.integers(3, size=n)
    means = np.array([[500, 2, 25], [2500, 12, 45], [6000, 5, 65]])
    values = (means[kind] + random.normal(size=(n, 3)) * [150, 0.5, 3]).round(2)
    regions = np.array(["north", "south", "east"])[(kind + (random.random(n) < 0.2)) % 3]
    table = pd.DataFrame(values, columns=["spend", "visits", "age"]).assign(region=regions)
    table.insert(0, "name", [f"Customer, {i}" for i in range(n)])
    table.insert(0, "customer_id", random.permutation(n) + 7000)
    table.loc[3::29, "visits"] = table.loc[4::11, "region"] = None
    return table


def csv(points, header=None):
    rows = [",".join(map(repr, row)) for row in np.asarray(points).tolist()]
    return "\n".join([header] * bool(header) + rows) + "\n"


def vecs(points, kind):
    length = np.int32(len(points[0])).tobytes()
    return b"".join(length + np.array(row, kind).tobytes() for row in points)


def fvecs(points):
    return vecs(points, "f4")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def has_mapped(pid, name):
    try:
        return name in Path(f"/proc/{pid}/maps").read_text()
    except OSError:
        return False
