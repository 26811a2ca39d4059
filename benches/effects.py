"""What sprites cost: a plume of smoke beside Cycles on a like volume, and five million flakes."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from finals import Exr
from programs import Cost, Figure, Shot, run, written
from pxr import Usd, UsdGeom
from scipy.ndimage import gaussian_filter

# High in the air, so that the picture holds nothing but sprites.
SKY = """
frames = [1, 1]
camera = { position = [3, 100, 10], look_at = [3, 102.8, 0], focal_length = 32 }
render = { size = [1920, 1080], samples = 1, denoise = false, shutter = 0 }
"""
SMOKE = """
wind = [{ velocity = [1.2, 0, 0] }]
[[particles]]
position = [0, 100, 0]
radius = 0.4
rate = 40000
life = 5
turbulence = 1.2
opacity = "0.1 * (1 - life)"
"""
DENSITY, RANGE = 400, 40
SNOW = f"snow = {{ density = {DENSITY}, range = {RANGE} }}\n"
# The share of a puff's square that it covers, and a voxel's side in metres.
COVER, VOXEL = 0.16, 0.04
# Cycles is still grainy with so many, and sprites never are.
CYCLES_SAMPLES = 16


def frame(shot: Shot) -> tuple[Cost, float, Path]:
    """The whole command, the seconds that it took, and its PNG."""
    before = time.perf_counter()
    cost = shot.walla("render", "-o", tempfile.mkdtemp(dir=shot.work))
    return cost, time.perf_counter() - before, Path(json.loads(cost.output)["files"][0])


def write_volume(usd: Path, to: Path) -> int:
    """Spreads the area that each exported puff blocks through a grid, and gives their number."""
    stage = Usd.Stage.Open(str(usd))
    cloud = UsdGeom.Points(stage.GetPrimAtPath("/World/Particles/smoke"))
    held = (cloud.GetPointsAttr(), cloud.GetWidthsAttr(), cloud.GetDisplayOpacityAttr(), cloud.GetDisplayColorAttr())
    points, widths, opacities, colors = (np.array(own.Get(1)) for own in held)
    corner, top = points.min(axis=0) - widths.max(), points.max(axis=0) + widths.max()
    edges, density = [np.arange(low, high, VOXEL) for low, high in zip(corner, top, strict=True)], 0
    for some in np.array_split(np.argsort(widths), 6):
        areas = np.histogramdd(points[some], edges, weights=(COVER * widths**2 * opacities)[some])[0]
        density += gaussian_filter(areas / VOXEL**3, 0.17 * widths[some].mean() / VOXEL)
    np.savez(to, density=np.float32(density), corner=corner + VOXEL / 2, voxel=VOXEL, color=colors.mean(axis=0))
    return len(points)


def smoke(shot: Shot) -> Iterator[Figure]:
    """The first render simulates. Those that are timed have another colour, and the quicker of two counts."""
    plume, usd, volume = written(shot, "plume", SKY + SMOKE), shot.work / "plume.usdc", shot.work / "plume.npz"
    first, _, _ = frame(plume)
    recolored = plume.changed('particles.0.color="#a0a0a0"')
    ours, seconds, _ = min((frame(recolored) for _ in range(2)), key=lambda own: own[1])
    recolored.walla("export", "-o", usd)
    count = write_volume(usd, volume)
    detail = f"{count} sprites in {ours.cpu_seconds:.1f} CPU s; {first.cpu_seconds:.1f} with simulating them"
    yield Figure("seconds for a frame of smoke", seconds, detail, most=3)

    output, file = shot.work / "plume_cycles.exr", shot.work / "plume.json"
    job = {"usd": str(usd), "volume": str(volume), "frame": 1, "size": [1920, 1080], "bounces": 0, "shutter": 0}
    renders = [{"output": str(output), "samples": CYCLES_SAMPLES, "seed": 0}]
    file.write_text(json.dumps(job | {"ground": False, "renders": renders}))
    printed = run(sys.executable, Path(__file__).with_name("in_blender.py"), file).output
    (theirs,) = json.loads(printed.rpartition("seconds: ")[2].splitlines()[0])
    detail = f"Cycles {theirs:.0f} CPU s, with {CYCLES_SAMPLES} samples that scatter once"
    yield Figure("smoke, times as fast as Cycles", theirs / ours.cpu_seconds, detail, least=20)
    passes = Exr.read(frame(recolored.changed('render.passes=["effects"]'))[2].with_suffix(".exr"))
    covers = [float(own.mean()) for own in (passes.channels["effects.A"], Exr.read(output).channels["A"])]
    detail = f"{covers[0]:.3f} and {covers[1]:.3f} of the picture"
    yield Figure("the sprites' cover over the volume's", covers[0] / covers[1], detail, least=0.85, most=1.15)


def flakes(shot: Shot) -> Iterator[Figure]:
    """Beside the same frame with no effects at all."""
    snowy = written(shot, "flakes", SKY + SNOW)
    plain, (ours, _, _) = frame(written(shot, "clear", SKY))[0], frame(snowy)
    # The pyramid of the view, as far as a ball about the camera.
    across, down = np.arctan(np.array([18, 18 * 9 / 16]) / 32)
    count = DENSITY * 4 * np.arcsin(np.sin(across) * np.sin(down)) * RANGE**3 / 3
    detail = f"{ours.peak_bytes / 1e6:.0f} MB with them and {plain.peak_bytes / 1e6:.0f} without; {ours.cpu_seconds:.1f} CPU s"
    more = (ours.peak_bytes - plain.peak_bytes) / 1e6
    yield Figure(f"MB for {count / 1e6:.1f} million flakes in view", more, detail, most=200)


def measure(shot: Shot) -> Iterator[Figure]:
    """Only the work folder and the profile are the shot's."""
    yield from smoke(shot)
    yield from flakes(shot)
