"""Measures Walla's walkers beside real ones, by the same code: speed against density, lanes, and the flow at a door.

    python benches/pedestrians.py [--plot docs/images/speed-density.png]

The real runs are from the Pedestrian Dynamics Data Archive of Forschungszentrum Jülich, in ../shared/data/pedestrians.
It exits with 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from programs import ROOT, Figure, Shot, built, run

SHARED = ROOT.parent / "shared"
FPS = 24
# Density and speed are taken over this many metres of a corridor, and speed over this many seconds.
LENGTH, SECONDS = 4.0, 0.8
# People a square metre. The bins of the comparison lie between these.
EDGES = np.arange(0.2, 2.05, 0.2)
# A bin counts if this many frames fall in it.
FEWEST = 40
# What the people of those runs walk at when they are alone. Metres a second.
FREE_SPEED = [1.25, 1.65]
Array = NDArray[np.float64]


@dataclass
class Run:
    """Everyone's place at every frame: along a corridor from its middle, and across it from one wall. NaN is absent."""

    places: Array
    width: float
    fps: float

    def velocities(self) -> Array:
        half = round(SECONDS * self.fps / 2)
        later, earlier = np.roll(self.places, -half, axis=1), np.roll(self.places, half, axis=1)
        velocities = (later - earlier) * self.fps / (2 * half)
        velocities[:, :half] = velocities[:, -half:] = np.nan
        return velocities

    def diagram(self) -> Array:
        """For each frame, the density in the middle of the corridor and the mean speed there."""
        speeds = np.linalg.norm(self.velocities(), axis=2)
        inside = (np.abs(self.places[..., 0]) < LENGTH / 2) & np.isfinite(speeds)
        counts = inside.sum(axis=0)
        means = np.where(inside, speeds, 0).sum(axis=0) / np.maximum(counts, 1)
        return np.asarray(np.stack([counts / (LENGTH * self.width), means], axis=1)[counts > 0], dtype=np.float64)

    def lane_order(self, shuffled: bool = False) -> float:
        """From 0 where strips half a metre wide hold both directions alike, to 1 where each holds only one."""
        ways = np.sign(np.nansum(self.velocities()[..., 0], axis=1))
        ways = np.random.default_rng(1).permutation(ways) if shuffled else ways
        agents, frames = np.nonzero(np.abs(self.places[..., 0]) < LENGTH)
        strips = frames * 100 + np.clip(self.places[agents, frames, 1] / 0.5, 0, 99).astype(int)
        net, counts = np.bincount(strips, ways[agents]), np.bincount(strips)
        return float(np.average((net / np.maximum(counts, 1)) ** 2, weights=np.where(counts > 1, counts, 0)))


def measured(name: str, unit: float, fps: float, width: float, along: int) -> Run:
    rows = np.loadtxt(SHARED / "data/pedestrians" / name, usecols=range(4))
    agents, frames = np.unique(rows[:, 0], return_inverse=True)[1], rows[:, 1].astype(int)
    places = np.full((agents.max() + 1, frames.max() + 1, 2), np.nan)
    places[agents, frames] = rows[:, [2 + along, 3 - along]] * unit
    return Run(places, width, fps)


def roots(shot: Shot) -> Array:
    """Each agent's x, y and z at each frame."""
    cache, dump = shot.work / "walked.walla", shot.work / "roots"
    shot.walla("sim", "-o", cache)
    agents = int(run(built("roots", shot.profile), cache, dump).output)
    return np.fromfile(dump, "<f4").reshape(agents, -1, 3).astype(np.float64)


def corridor(work: Path, profile: str, width: float, groups: list[str], seconds: tuple[int, int]) -> Run:
    """Walks some groups of the shared cast along a corridor 120 m long, and keeps the time between two seconds."""
    lines = [f"v {x} {y} {z}" for x in (-60, 60) for y, z in ((2, 0), (0, 0), (0, width), (2, width))]
    (work / "corridor.obj").write_text("\n".join([*lines, "f 1 2 6 5", "f 2 3 7 6", "f 3 4 8 7"]))
    head = [f"include = {json.dumps([str(SHARED / 'shots/folk.toml')])}", f"frames = [1, {seconds[1] * FPS}]"]
    (work / "corridor.toml").write_text("\n".join([*head, 'set = { mesh = "corridor.obj" }', *groups]))
    return Run(roots(Shot(work / "corridor.toml", work, profile=profile))[:, seconds[0] * FPS :, ::2], width, FPS)


def one_way(work: Path, profile: str, width: float, density: float) -> Run:
    """A corridor that is full from far behind the measured part to well beyond it."""
    group = f"""[[group]]
        count = {round(density * width * 55)}
        place = {{ box = [[-35, 0, 0], [20, 0, {width}]], spacing = 0.42 }}
        cue = [{{ go_along = [1, 0, 0], speed = {FREE_SPEED} }}]"""
    return corridor(work, profile, width, [group], (4, 20))


def two_way(work: Path, profile: str) -> Run:
    """Two streams that enter a corridor 4 m wide anywhere across it, at the rate of the measured run."""
    groups = [
        f"""[[group]]
        count = 110
        emit = [1, {60 * FPS}]
        place = {{ box = [[{-way * 16}, 0, 0], [{-way * 13}, 0, 4]] }}
        cue = [
          {{ go_along = [{way}, 0, 0], speed = {FREE_SPEED} }},
          {{ when = {{ if = "x * {way} > 12" }}, remove = true }},
        ]"""
        for way in (1, -1)
    ]
    return corridor(work, profile, 4, groups, (20, 60))


def door_flow(shot: Shot) -> float:
    """People a metre and second through the middle of doorway.toml's passage, from the tenth of them to the ninth tenth."""
    through = roots(shot)[..., 0] > 1
    frames = np.sort(through.argmax(axis=1)[through.any(axis=1)])
    first, last = len(through) // 10, min(len(through) * 9 // 10, len(frames) - 1)
    return float((last - first) / ((frames[last] - frames[first]) / FPS) / 1.6)


def binned(diagram: Array, percentiles: list[float]) -> Array:
    """For each bin of density, some percentiles of the speed."""
    bins = [diagram[np.digitize(diagram[:, 0], EDGES) == at, 1] for at in range(1, len(EDGES))]
    return np.array(
        [np.percentile(own, percentiles) if len(own) >= FEWEST else np.full(len(percentiles), np.nan) for own in bins]
    )


def plot(path: Path, real: Array, walked: Array, lanes: list[Run]) -> None:
    from matplotlib.figure import Figure as Sheet

    sheet = Sheet(figsize=(9, 3.6), dpi=100, layout="constrained")
    axes = sheet.subplot_mosaic("ab;ac", width_ratios=[1, 1])
    middles, spread = (EDGES[1:] + EDGES[:-1]) / 2, binned(real, [5, 95])
    axes["a"].plot(*real[::3].T, ".", color="0.7", markersize=2, label="measured frames")
    axes["a"].fill_between(middles, *spread.T, color="0.5", alpha=0.3, label="5% to 95% of them")
    axes["a"].plot(middles, binned(walked, [50]), "o-", color="#b8362c", label="Walla, median")
    axes["a"].set(xlabel="people per m²", ylabel="speed, m/s", xlim=(0, 2.3), ylim=(0, 2))
    axes["a"].legend(loc="lower left", frameon=False)
    for key, title, lane in zip("bc", ("two streams, measured", "two streams, Walla"), lanes, strict=True):
        middle = lane.places.shape[1] // 2
        for places in lane.places[:, middle : middle + round(12 * lane.fps)]:
            if len(seen := places[np.isfinite(places[:, 0])]) > 1:
                axes[key].plot(*seen.T, color="#b8362c" if seen[-1, 0] > seen[0, 0] else "#2c5c9c", linewidth=0.6)
        axes[key].set(title=title, xlim=(-5, 4.5), ylim=(0, 4), aspect="equal", xticks=[], yticks=[])
    sheet.savefig(path)


def measure(work: Path, profile: str = "release", picture: Path | None = None) -> list[Figure]:
    runs = [measured(f"uo-{entry}-180-180.txt", 0.01, 16, 1.8, 1) for entry in ("050", "100", "180")]
    real = np.concatenate([each.diagram() for each in (*runs, measured("traj_UNI_CORR_500_01.txt", 1, 25, 5, 0))])
    tried = [(width, density) for width in (1.8, 5) for density in (0.3, 0.6, 0.9, 1.2, 1.5, 1.8, 2.0)]
    walked = np.concatenate([one_way(work, profile, *each).diagram() for each in tried])
    (low, high), medians = binned(real, [5, 95]).T, binned(walked, [50])[:, 0]
    rows = zip(EDGES[1:], medians, low, high, strict=True)
    table = "; ".join(f"to {edge:.1f}: {own:.2f} in {least:.2f}-{most:.2f}" for edge, own, least, most in rows)
    within = float(np.mean((low <= medians) & (medians <= high)))
    lanes = [measured("bi_corr_400_b_03.txt", 0.01, 25, 4, 0), two_way(work, profile)]
    chance, flow = (
        lanes[1].lane_order(shuffled=True),
        door_flow(Shot(SHARED / "shots/doorway.toml", work, profile=profile)),
    )
    density, speed = np.median(lanes[1].diagram(), axis=0)
    order = (
        f"measured {lanes[0].lane_order():.2f}; by chance {chance:.2f}; {speed:.2f} m/s at {density:.2f} people per m²"
    )
    if picture:
        plot(picture, real, walked, lanes)
    return [
        Figure("share of densities whose speed is within the measured spread", within, table, least=1),
        Figure("order of two streams into lanes", lanes[1].lane_order(), order, least=round((1 + chance) / 2, 2)),
        Figure("people per metre and second through the door", flow, "doorway.toml", least=1.3, most=2.2),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a picture of the comparison")
    parser.add_argument("--profile", default="release", help="cargo's profile [release]")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure(Path(scratch), options.profile, options.plot)
    print(*figures, sep="\n")
    return 0 if all(figure.is_met() for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
