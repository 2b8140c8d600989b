"""Random geometric devices as SVG bodies, and imitations of them with changed details."""

import math
from random import Random

import numpy as np

VIEW_BOX_SIZE = 400


class DesignSampler:
    """Samples the parameters of the design `seed`. Each `variant` but 0 perturbs them."""

    def __init__(self, seed: int, variant: int) -> None:
        self.design = Random(seed)
        self._variation = Random(f"{seed} {variant}")
        self._deviation = 0.09 if variant else 0

    def sample_value(self, low: float, high: float) -> float:
        noise = self._variation.gauss(0, self._deviation) * (high - low)
        return min(max(self.design.uniform(low, high) + noise, low), high)

    def sample_count(self, low: int, high: int) -> int:
        """Return an integer in [low, high]. Only counts too large to see at a glance vary."""
        count = self.design.randint(low, high)
        return round(count * (1 + self._variation.gauss(0, 2 * self._deviation) * (count > 4)))

    def sample_detail(self, probability: float) -> bool:
        """Return whether the design has a detail, which a variant may add or omit."""
        return (self.design.random() < probability) != (self._variation.random() < self._deviation)


def generate_device(seed: int, variant: int) -> str:
    """Return the SVG body of a device: a carrier, up to two arrangements, and stripes."""
    sampler, body, colours = DesignSampler(seed, variant), "", ["#000", "#fff"]
    carrier = _paint_path(sampler, _generate_outline(sampler, is_convex=True), 150, colours[0])
    if sampler.sample_detail(0.35):
        body += carrier
        colours = colours[::-1] if 'fill="none"' not in carrier else colours
    body += _generate_arrangement(sampler, 105, colours[0])
    if sampler.design.random() < 0.4:
        body += _generate_arrangement(
            sampler, sampler.sample_value(35, 90), sampler.design.choice(colours)
        )
    if sampler.design.random() < 0.15:
        body += _generate_stripes(sampler, colours[1])
    return f'<g transform="translate({VIEW_BOX_SIZE / 2} {VIEW_BOX_SIZE / 2})">{body}</g>'


def _generate_arrangement(sampler: DesignSampler, radius: float, colour: str) -> str:
    """Return copies of one element: alone, in a ring, mirrored, in a row or grid, or nested."""
    path, choose = _generate_outline(sampler), sampler.design.choice
    size = radius * sampler.sample_value(0.3, 0.75)
    angle = choose([0, 0, 90, 180, 45, sampler.sample_value(0, 360)])
    element = f'<g transform="rotate({angle})">{_paint_path(sampler, path, size, colour)}</g>'
    offset, count = radius * sampler.sample_value(0.2, 0.75), sampler.sample_count(2, 5)
    match choose(["single", "ring", "ring", "ring", "rays", "mirror", "row", "grid", "nested"]):
        case "single":
            transforms = [f"scale({radius / size})"]
        case "ring":
            count += choose([0, 0, 1, 3])
            transforms = [f"rotate({360 * i / count}) translate(0 {-offset})" for i in range(count)]
        case "rays":
            count, span = sampler.sample_count(6, 24), choose([360, 360, 180])
            transforms = [
                f"rotate({span * (i / count - 0.5)}) translate(0 {-radius + size / 2}) "
                f"scale({4 / count} 0.6)"
                for i in range(count + 1)
            ]
        case "mirror":
            transforms = [f"scale({sign} 1) translate({offset} 0)" for sign in (-1, 1)]
        case "row":
            direction, growth = choose([0, 90, 90, 45]), choose([0, sampler.sample_value(0, 0.5)])
            transforms = [
                f"rotate({direction}) translate({1.4 * offset * x} 0) "
                f"scale({2 / count} {1.3 + growth * x})"
                for x in np.linspace(-1, 1, count)
            ]
        case "grid":
            positions, direction = np.linspace(-offset, offset, min(count, 4)), choose([0, 45])
            transforms = [
                f"rotate({direction}) translate({x} {y}) scale({1.5 / len(positions)})"
                for x in positions
                for y in positions
            ]
        case _:
            element = _paint_path(sampler, path, radius, colour, is_outline=True)
            shift = choose([0, 0, radius])
            transforms = [
                f"translate(0 {shift * i / count}) scale({1 - i / count})" for i in range(count)
            ]
    return "".join(f'<g transform="{transform}">{element}</g>' for transform in transforms)


def _generate_outline(sampler: DesignSampler, *, is_convex: bool = False) -> str:
    """Return SVG path data within about the unit circle."""
    choose, value = sampler.design.choice, sampler.sample_value
    aspect = choose([1, 1, value(0.6 if is_convex else 0.2, 1)])
    kinds = ["ellipse", "ellipse", "polygon", "polygon", "shield"]
    match choose(kinds if is_convex else [*kinds, "star", "crescent", "leaf", *["free"] * 5]):
        case "ellipse":
            return f"M-1 0A1 {aspect} 0 0 0 1 0A1 {aspect} 0 0 0 -1 0Z"
        case "shield":
            bulge = value(0, 0.8)
            return f"M-.8 -.8Q0 {value(-1.3, -0.4)} .8 -.8Q.9 {bulge} 0 1Q-.9 {bulge} -.8 -.8Z"
        case "crescent":
            return f"M0 -1A1 1 0 0 0 0 1A{value(0.2, 0.85)} 1 0 0 1 0 -1Z"
        case "leaf":
            return f"M0 -1Q{value(0.3, 1.6)} {value(-1, 1)} 0 1Q{value(-1.6, 0.2)} 0 0 -1Z"
        case "free":
            command, count = choose([("L", 3), ("L", 4), ("L", 5), ("Q", 4), ("C", 3), ("C", 6)])
            points = [f"{value(-1.2, 1.2)} {value(-1.2, 1.2)}" for _ in range(count)]
            return f"M{value(-1, 0)} {value(0, 1)}{command}{' '.join(points)}{choose('Z ')}"
        case "star":
            radii = [1, value(0.25, 0.8)] * sampler.sample_count(3, 9)
        case _:
            radii = [1] * choose([3, 3, 4, 4, 4, 5, 6, 6, 8])
    angles = (np.arange(len(radii)) + choose([0, 0.5])) * math.tau / len(radii)
    corners = zip(radii * np.sin(angles), -aspect * np.cos(angles) * radii, strict=True)
    return f"M{' '.join(f'{x:.3f} {y:.3f}' for x, y in corners)}Z"


def _paint_path(
    sampler: DesignSampler, path: str, size: float, colour: str, *, is_outline: bool = False
) -> str:
    is_outline |= sampler.sample_detail(0.35)
    width = sampler.sample_value(3, 18) / size
    join = "round" if sampler.sample_detail(0.3) else "miter"
    return (
        f'<path d="{path}" transform="scale({size})" fill="{"none" if is_outline else colour}" '
        f'stroke="{colour}" stroke-width="{width if is_outline else width / 5}" '
        f'stroke-linejoin="{join}"/>'
    )


def _generate_stripes(sampler: DesignSampler, colour: str) -> str:
    count, angle = sampler.sample_count(1, 9), sampler.design.choice([0, 0, 90, 45, -30])
    bend = sampler.design.choice([0, sampler.sample_value(30, 160)])
    width = sampler.sample_value(0.15, 0.5) * 240 / (count + 1)
    data = "".join(
        f"M-200 {y}C-60 {y - bend} 60 {y + bend} 200 {y}"
        for y in np.linspace(-120, 120, count + 2)[1:-1]
    )
    return (
        f'<path d="{data}" transform="rotate({angle})" fill="none" stroke="{colour}" '
        f'stroke-width="{width}"/>'
    )
