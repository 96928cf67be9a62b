"""demo-strips against cases worked by hand, and against the rules written out again in Python."""

import math
import random
from pathlib import Path

import pytest

PROGRAM = "demo-strips"
CLUSTER = ["cluster", "calibration.csv", "events.csv"]
CMS = {
    "channel-threshold": 2,
    "seed-threshold": 3,
    "cluster-threshold": 5,
    "max-bad": 1,
    "max-holes": 0,
}


def write_csv(name, header, rows):
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))


def write_data(calibration, digis):
    """calibration: {(detector, strip): (noise, gain, bad)}; digis: (event, detector, strip, adc)"""
    rows = [(*place, *values) for place, values in calibration.items()]
    write_csv("calibration.csv", ["detector", "strip", "noise", "gain", "bad"], rows)
    write_csv("events.csv", ["event", "detector", "strip", "adc"], digis)


def adjusted(adc, gain):
    if adc >= 254:
        return adc
    charge = math.floor(adc / gain + 0.5)
    return 255 if charge > 1022 else min(charge, 254)


def candidates(calibration, digis, rules):
    runs = []
    for event, detector, strip, adc in sorted(digis):
        noise, _, bad = calibration[detector, strip]
        if bad or adc < math.floor(rules["channel-threshold"] * noise):
            continue
        joined = False
        if runs and runs[-1][:2] == (event, detector):
            gap = range(max(runs[-1][2]) + 1, strip)
            all_bad = all(calibration.get((detector, s), (0, 0, 0))[2] for s in gap)
            joined = len(gap) <= rules["max-holes"] or (all_bad and len(gap) <= rules["max-bad"])
        if not joined:
            runs.append((event, detector, {}))
        runs[-1][2][strip] = adc
    return runs


def expected_lines(calibration, digis, rules):
    lines = []
    for event, detector, adcs in candidates(calibration, digis, rules):
        noise = {s: calibration[detector, s][0] for s in adcs}
        seeded = any(adcs[s] >= math.floor(rules["seed-threshold"] * noise[s]) for s in adcs)
        variance = sum(value**2 for value in noise.values())
        if seeded and sum(adcs.values()) ** 2 >= rules["cluster-threshold"] ** 2 * variance:
            first, last = min(adcs), max(adcs)
            values = [
                adjusted(adcs[s], calibration[detector, s][1]) if s in adcs else 0
                for s in range(first, last + 1)
            ]
            lines.append(f"{event},{detector},{first},{last}," + " ".join(map(str, values)))
    return lines


def crowded_tracker(seed):
    """Short detectors, so that edges abound; rows out of order; events from one strip to full."""
    rng = random.Random(seed)
    places = [(d, s) for d in rng.sample(range(2**32), 120) for s in range(24)]
    calibration = {
        place: (rng.randrange(1, 40) / 4, rng.choice([0.125, 0.5, 1, 2]), int(rng.random() < 0.15))
        for place in rng.sample(places, len(places) * 97 // 100)
    }
    digis = [
        (
            event,
            *place,
            rng.choice([rng.randrange(25), rng.randrange(256), rng.randrange(252, 256)]),
        )
        for event in rng.sample(range(10**6), 20)
        for place in rng.sample(list(calibration), rng.choice([1, 300, 1800, len(calibration)]))
    ]
    rng.shuffle(digis)
    return calibration, digis


@pytest.mark.parametrize(
    ("streams", "changes"),
    [
        (1, {}),
        (3, {"max-bad": 3, "seed-threshold": 12.5, "cluster-threshold": 20}),
        (32, {"max-bad": 0, "max-holes": 2, "channel-threshold": 3.5}),
    ],
)
def test_random_events_follow_the_rules(tool, target, streams, changes):
    calibration, digis = crowded_tracker(seed=streams)
    write_data(calibration, digis)
    expected = expected_lines(calibration, digis, CMS | changes)
    assert len(expected) > 1000
    options = [f"--{name}={value}" for name, value in changes.items()]
    assert tool(*CLUSTER, *target, *options, "--streams", streams).splitlines()[1:] == expected


def test_each_rule_by_hand(tool, target):
    """The noise is 4, so a strip counts from 8 and seeds from 12. Detector 2 has the gain 1/8."""
    calibration = {
        (d, s): (4, 1 if d == 1 else 0.125, int(d == 1 and s in (11, 21, 22)))
        for d in (1, 2)
        for s in range(40)
    }
    cases = [
        ({(1, 0): 20}, ["1,0,0,20"]),  # exactly 5 times the noise
        ({(1, 0): 19}, []),
        ({(1, s): 11 for s in range(8)}, []),  # enough charge, but no seed
        ({(1, 1): 7, (1, 2): 8, (1, 3): 30}, ["1,2,3,8 30"]),
        ({(1, 2): 30, (1, 3): 8, (1, 4): 30}, ["1,2,4,30 8 30"]),  # two seeds
        ({(1, 2): 30, (1, 4): 30}, ["1,2,2,30", "1,4,4,30"]),
        ({(1, 10): 30, (1, 12): 30}, ["1,10,12,30 0 30"]),
        ({(1, 10): 30, (1, 11): 99, (1, 12): 30}, ["1,10,12,30 0 30"]),
        ({(1, 10): 30, (1, 11): 99}, ["1,10,10,30"]),
        ({(1, 20): 30, (1, 23): 30}, ["1,20,20,30", "1,23,23,30"]),
        ({(1, 39): 30, (2, 0): 30}, ["1,39,39,30", "2,0,0,240"]),
        (
            {(2, s): adc for s, adc in enumerate([31, 32, 127, 128, 254, 255])},
            ["2,0,5,248 254 254 255 254 255"],
        ),
    ]
    digis = [(e, *place, adc) for e, (adcs, _) in enumerate(cases) for place, adc in adcs.items()]
    write_data(calibration, digis)
    expected = [f"{e},{line}" for e, (_, lines) in enumerate(cases) for line in lines]
    assert tool(*CLUSTER, *target).splitlines() == ["event,detector,first,last,adcs", *expected]


def test_decimal_ties_fall_as_on_paper(tool, target):
    calibration = {(1, 0): (2.2, 1, 0), (2, 0): (1, 0.56, 0), (3, 0): (2.2000001, 1, 0)}
    write_data(calibration, [(1, 1, 0, 11), (1, 2, 0, 21), (1, 3, 0, 11)])
    assert tool(*CLUSTER, *target).splitlines()[1:] == ["1,1,0,0,11", "1,2,0,0,38"]

    write_data({(1, 0): (25, 1, 0)}, [(1, 1, 0, 114), (2, 1, 0, 115)])  # 4.6 * 25 is 115
    for rule in ("--channel-threshold=4.6", "--seed-threshold=4.6"):
        lines = tool(*CLUSTER, *target, rule, "--cluster-threshold=0").splitlines()
        assert lines[1:] == ["2,1,0,0,115"]


def test_the_sample_gives_the_same_clusters_from_any_format(tool, target):
    tool("generate", "calibration.csv", "events.csv", "--detectors", 200, "--seed", 3)
    tool("generate", "calibration.npy", "events.npy", "--detectors", 200, "--seed", 3)
    expected = tool(*CLUSTER, "--engine", "seq")
    assert expected.count("\n") > 1500
    assert tool("cluster", "calibration.npy", "events.npy", *target) == expected


@pytest.mark.parametrize(
    "text", ["event,detector,strip,adc\n", '\ufeff"adc";"event";"detector";"strip"\r\n\r\n']
)
def test_a_header_with_no_events_gives_no_clusters(tool, target, text):
    write_data({(7, 1): (4, 1, 0)}, [])
    Path("events.csv").write_text(text)
    assert tool(*CLUSTER, *target) == "event,detector,first,last,adcs\n"
    Path("events.csv").write_text("some,other,file\n")
    assert "events.csv" in tool.refuses(*CLUSTER, *target)


def test_columns_are_found_by_name(tool):
    write_data({(7, 1): (4, 1, 0)}, [])
    write_csv("events.csv", ["adc", "note", "strip", "event", "detector"], [(50, "hot", 1, 9, 7)])
    assert tool(*CLUSTER, "--engine", "seq").splitlines()[1:] == ["9,7,1,1,50"]


@pytest.mark.parametrize(
    ("strip", "digis", "words"),
    [
        ((4, 1, 0), [(1, 7, 1, 256)], ["events.csv, line 2", "adc", "0 to 255"]),
        ((4, 1, 0), [(1, 7, 1.5, 9)], ["events.csv, line 2", "1.5 is not a whole number"]),
        ((4, 1, 0), [(1, 7, 2, 9)], ["events.csv, line 2", "no strip 2 in detector 7"]),
        ((4, 1, 0), [(1, 7, 1, 9)] * 2, ["line 3", "already listed", "line 2"]),
        ((4, 0, 0), [(1, 7, 1, 9)], ["calibration.csv, line 2", "gain must be above 0"]),
        ((-1, 1, 0), [(1, 7, 1, 9)], ["calibration.csv, line 2", "cannot be negative"]),
        ((4, 1, 2), [(1, 7, 1, 9)], ["calibration.csv, line 2", "0 to 1"]),
    ],
)
def test_bad_data_is_named_and_the_old_output_kept(tool, strip, digis, words):
    write_data({(7, 1): strip}, digis)
    Path("out.csv").write_text("old")
    message = tool.refuses(*CLUSTER, "--engine", "seq", "-o", "out.csv")
    assert all(word in message for word in words), message
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "a command is needed"),
        (["clutser"], 'no command "clutser"'),
        (["cluster", "a"], "needs the file EVENTS"),
        ([*CLUSTER, "c"], '"c" is one argument too many'),
        ([*CLUSTER, "--detectors", 3], "cluster has no option --detectors"),
        ([*CLUSTER, "--streams"], "--streams needs a value"),
        ([*CLUSTER, "--streams", 0], "--streams needs a whole number from 1"),
        ([*CLUSTER, "--engine", "seq", "--device", "cuda"], "CPU only"),
        (["generate", "a.csv", "a.csv"], "two outputs"),
    ],
)
def test_mistakes_in_the_command_line(tool, arguments, words):
    assert words in tool.refuses(*arguments, code=2)
    assert not list(Path().iterdir())


def test_a_missing_gpu_is_named(tool):
    done = tool.run(*CLUSTER, "--device", "cuda", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "no GPU" in done.stderr


def test_help_names_every_rule(tool):
    assert all(f"--{name}" in tool("--help") for name in CMS)


def test_the_benchmark_runs(bench):
    assert "| reference | 1 |" in bench("--detectors", 50, "--events", 10)


def test_the_manual(run_manual):
    assert run_manual() > 0
