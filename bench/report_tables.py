"""The measured blocks of the lab report and the tutorial, as Markdown."""

from collections.abc import Callable

from lab import iteration_table, iteration_times
from lab_runs import GPU_ENGINES, Record, figure, sample_name, table

PHASES = ("context start", "reading", "seeding", "transfer", "loop", "last assignment", "printing")


def gpu_threads(machine: Record) -> int:
    return int(machine["multiprocessors"] * machine["threads a multiprocessor"])


def percent(part: float, whole: float) -> str:
    share = 100 * part / whole
    return f"{share:.1f}%" if share >= 1 else f"{share:.2f}%"


def times_over(ratio: float) -> str:
    return f"{figure(ratio)}×"


def by_sample(data: Record, corner: str, rows: list[list[str]]) -> str:
    return table([corner, *map(sample_name, data["samples"])], rows)


def machine(data: Record) -> str:
    m = data["machine"]
    return (
        f"- **GPU:** {m['gpu']}, with {m['multiprocessors']} multiprocessors of "
        f"{m['threads a multiprocessor']:,} threads; {data['cuda']}\n"
        f"- **CPU:** {m['cpu']}, {m['cpu threads']} threads\n"
        f"- **Operating system:** {m['system']}\n"
        f"- **Runs of each program:** {data['runs']}, in separate processes; a time is their median"
    )


def ranking(data: Record) -> str:
    def each(pick: Callable[..., str]) -> list[str]:
        samples = data["samples"]
        return [pick(GPU_ENGINES, key=lambda e, s=s: s["ms"][e]["iteration"]) for s in samples]

    rows = [["fastest", *each(min)], ["slowest", *each(max)]]
    return by_sample(data, "GPU engine", rows)


def speed_ups(data: Record) -> str:
    seq = iteration_times(data, "seq")
    predicted = [min(sample["n"], gpu_threads(data["machine"])) for sample in data["samples"]]
    found = {
        engine: [a / b for a, b in zip(seq, iteration_times(data, engine), strict=True)]
        for engine in GPU_ENGINES
    }
    best = [max(column) for column in zip(*found.values(), strict=True)]
    rows = [[engine, *map(times_over, ratios)] for engine, ratios in found.items()]
    rows.append(["predicted by the threads", *map(times_over, predicted)])
    shortfall = (a / b for a, b in zip(predicted, best, strict=True))
    rows.append(["the best falls short by", *map(times_over, shortfall)])
    return by_sample(data, "speed-up over seq", rows)


def growth(data: Record) -> str:
    """How each engine's time follows the work, and how much of it the first scan takes."""
    small, large = data["samples"][0], data["samples"][-1]
    rows = [
        ["the work, n·k·d", times_over(large["n"] * large["d"] / (small["n"] * small["d"])), ""]
    ]
    for engine in ("seq", *GPU_ENGINES):
        ms = large["ms"][engine]
        grown = ms["iteration"] / small["ms"][engine]["iteration"]
        scan = percent(ms["first scan, within the loop"], ms["loop"])
        rows.append([engine, times_over(grown), scan])
    return table(["", "largest sample over smallest", "first scan's share, on the largest"], rows)


def phases(data: Record) -> str:
    largest = data["samples"][-1]
    engines = ["seq", *GPU_ENGINES]
    rows = [
        [phase, *(f"{largest['ms'][engine][phase]:.2f}" for engine in engines)]
        for phase in (*PHASES, "total")
    ]
    return table([f"ms, on {sample_name(largest)}", *engines], rows)


def transfer_shares(data: Record) -> str:
    def shares(ms: Record) -> str:
        device = ms["transfer"] + ms["loop"] + ms["last assignment"]
        return f"{percent(ms['transfer'], ms['total'])} / {percent(ms['transfer'], device)}"

    rows = [[e, *(shares(sample["ms"][e]) for sample in data["samples"])] for e in GPU_ENGINES]
    return by_sample(data, "transfer's share of the total / of the fit", rows)


def plus_plus(data: Record) -> str:
    seeded, plain = data["plus plus"], data["samples"][-1]
    header = [
        f"ms, on {sample_name(seeded)}",
        "`-p`: seeding",
        f"`-p`: loop of {seeded['iterations']}",
        f"random rows: loop of {plain['iterations']}",
    ]
    rows = [
        [engine, *map(figure, (ms["seeding"], ms["loop"], plain["ms"][engine]["loop"]))]
        for engine, ms in seeded["ms"].items()
    ]
    return table(header, rows)


def group_by(data: Record) -> str:
    sizes = data["group by"]
    rows = [
        [f"{way}, ms", *(figure(times[way]) for times in sizes.values())]
        for way in ("Thrust", "CUB", "fused")
    ]
    rows.append(["CUB over fused", *(times_over(t["CUB"] / t["fused"]) for t in sizes.values())])
    caption = f"{data['machine']['gpu']}, 16 groups; medians of 21 runs, by CUDA events."
    return table(["points", *(f"{int(n):,}" for n in sizes)], rows) + "\n\n" + caption


BLOCKS: dict[str, Callable[[Record], str]] = {
    "machine": machine,
    "iterations": iteration_table,
    "ranking": ranking,
    "speed-ups": speed_ups,
    "growth": growth,
    "phases": phases,
    "transfer": transfer_shares,
    "k-means++": plus_plus,
    "group by": group_by,
}
