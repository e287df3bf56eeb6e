"""A picture of one track from above. It is drawn with Pillow, as importing Matplotlib takes longer than most runs."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rio_ros.core.arrays import CHI2_95, Array
from rio_ros.core.rotations import planar
from rio_ros.data.tracks import longest_track

SIZE, MARGIN, TEXT = 1440, 130, 26  # pixels, before halving smooths the lines
STATES_PER_POINT = 4
MOST_POINTS = 10_000
WIDEST_VIEW = 3  # track sizes; an ellipse beyond this would shrink the track to a dot
LINE, ELLIPSE, DOUBT, GRID, INK = "#0072b2", "#e3f0f8", "#d55e00", "#d8d8d8", "#333333"


class TrackPicture:
    """Collects states as they come, and draws the longest track."""

    def __init__(self) -> None:
        self._points: list[Array] = []

    def add(self, states: Array) -> None:
        if len(states):
            kept = states[np.r_[: len(states) - 1 : STATES_PER_POINT, -1]]
            covariance = kept["position_covariance"][:, :2, :2].reshape(-1, 4)
            self._points.append(np.c_[kept["track"], kept["unfamiliar"], kept["position"][:, :2], covariance])

    def save(self, path: Path, title: str) -> None:
        rows = np.concatenate(self._points)
        rows = rows[rows[:, 0] == longest_track(rows[:, 0].astype(int))]
        rows = rows[np.r_[: len(rows) : 1 + len(rows) // MOST_POINTS, -1]]
        track, doubted = planar(rows[:, 2:4]), rows[:, 1] > 0
        variances, axes = np.linalg.eigh(rows[-1, 4:].reshape(2, 2))
        radii, angles = np.sqrt(CHI2_95 * variances.clip(min=0)), np.linspace(0, 2 * np.pi, 90)
        ellipse = track[-1] + planar(np.c_[np.cos(angles), np.sin(angles)] * radii @ axes.T)
        centre, width = _square_around(np.r_[track, ellipse])
        if width > WIDEST_VIEW * _square_around(track)[1]:
            centre, width = _square_around(track)

        def pixels(points: Array) -> list[tuple[float, float]]:
            offsets = (points - centre) * (SIZE - 2 * MARGIN) / width
            x, y = (SIZE / 2 + part.clip(-20 * SIZE, 20 * SIZE) for part in (offsets.real, -offsets.imag))
            return list(zip(x.tolist(), y.tolist(), strict=True))

        image, font = Image.new("RGB", (SIZE, SIZE), "white"), ImageFont.load_default(TEXT)
        draw, far = ImageDraw.Draw(image), SIZE - MARGIN
        draw.polygon(pixels(ellipse), ELLIPSE, LINE)
        draw.rectangle((0, 0, SIZE, SIZE), outline="white", width=MARGIN)  # cuts off the ellipse
        for x in _ticks(centre.real, width):
            at = pixels(np.array([x]))[0][0]
            draw.line([(at, MARGIN), (at, far)], GRID, 2)
            draw.text((at, far + TEXT), f"{x:g}", INK, font, "mm")
        for y in _ticks(centre.imag, width):
            at = pixels(np.array([1j * y]))[0][1]
            draw.line([(MARGIN, at), (far, at)], GRID, 2)
            draw.text((MARGIN - TEXT / 2, at), f"{y:g}", INK, font, "rm")
        draw.rectangle((MARGIN, MARGIN, far, far), outline=INK, width=2)

        points = pixels(track)
        changes = [0, *np.flatnonzero(np.diff(doubted)) + 1, len(points)]
        for start, end in pairwise(changes):
            draw.line(points[start : end + 1], DOUBT if doubted[start] else LINE, 4)
        for (x, y), fill in ((points[0], "white"), (points[-1], INK)):
            draw.ellipse((x - 10, y - 10, x + 10, y + 10), fill, INK, 3)
        key = (
            f"x and y in m, from the white dot to the black. Shaded: 95 % ellipse, up to {radii[1]:.1f} m from the end."
        )
        key += "\nOrange: motion that the model does not know." * bool(doubted.any())
        draw.multiline_text((MARGIN, far + 2 * TEXT), key, INK, font)
        title = " ".join(title.encode(errors="replace").decode().split())[-70:]
        draw.text((MARGIN, MARGIN - TEXT), title, INK, ImageFont.load_default(1.3 * TEXT), "ls")
        image.reduce(2).save(path, "PNG", compress_level=3)


def _square_around(points: Array) -> tuple[complex, float]:
    """Its centre and width in m."""
    low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
    return (low + high) / 2, 1.1 * max((high - low).real, (high - low).imag, 1.0)


def _ticks(centre: float, width: float) -> Array:
    power = 10 ** math.floor(math.log10(width / 8))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= width / 8)
    return np.arange(math.ceil((centre - width / 2) / step), math.floor((centre + width / 2) / step) + 1) * step
