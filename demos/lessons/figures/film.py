"""Lesson 3's iterations as an animation."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy
from diagram import INK, PALE, STRONG
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

HOLD, GLIDE = 10, 6  # frames, at ten a second


class Scene(NamedTuple):
    title: str
    labels: list[int]  # empty before the first assignment
    centroids: numpy.ndarray
    frames: int


def coordinates(cells: list[str]) -> numpy.ndarray:
    return numpy.array([cell.strip("()").split(",") for cell in cells], dtype=float)


def scenes(start: numpy.ndarray, iterations: list[dict[str, list[str]]]) -> Iterator[Scene]:
    before = start
    yield Scene("The start: three of the points", [], before, HOLD)
    for number, out in enumerate(iterations, 1):
        labels, after = list(map(int, out["labels"])), coordinates(out["centroids"])
        yield Scene(f"Iteration {number}: assign", labels, before, HOLD)
        for share in numpy.linspace(0, 1, GLIDE + 1)[1:]:
            between = before + share * (after - before)
            yield Scene(f"Iteration {number}: update", labels, between, HOLD if share == 1 else 1)
        before = after
    yield Scene("No centroid moved: stop", labels, before, 3 * HOLD)


def draw(axes: Axes, points: numpy.ndarray, scene: Scene) -> None:
    axes.clear()
    for (x, y), label in zip(points, scene.labels, strict=False):
        to_x, to_y = scene.centroids[label]
        axes.plot([x, to_x], [y, to_y], color=PALE[label], linewidth=2, zorder=1)
    (x, y), (cx, cy) = points.T, scene.centroids.T
    axes.scatter(x, y, s=45, c=[STRONG[label] for label in scene.labels] or INK, zorder=2)
    axes.scatter(cx, cy, s=260, marker="*", c=STRONG, edgecolors="black", zorder=3)
    axes.set(title=scene.title, xlim=(0, 15), ylim=(0, 11), aspect="equal")


def save_film(paragraphs: list[dict[str, list[str]]], path: Path) -> None:
    start, *iterations = paragraphs
    figure = Figure(figsize=(5.2, 4.1), dpi=100)
    axes = figure.add_axes((0.07, 0.07, 0.9, 0.85))
    canvas = FigureCanvasAgg(figure)
    pictures, milliseconds = [], []
    for scene in scenes(coordinates(start["start"]), iterations):
        draw(axes, coordinates(start["points"]), scene)
        canvas.draw()
        pictures.append(Image.fromarray(numpy.asarray(canvas.buffer_rgba())).convert("RGB"))
        milliseconds.append(100 * scene.frames)
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=milliseconds, loop=0)
