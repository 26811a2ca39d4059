"""A frame of crossing.toml beside Cycles on the exported USD: CPU time, peak memory, and error.

Each side's error is the root mean square of its linear frame less its own converged one, over the middle of the
picture. The converged frames cover only that crop, with another seed; Walla's has every agent at full detail. What
noise they still have adds about 3% to each side's squared error.
"""

import json
import math
import sys
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from numpy.typing import NDArray
from programs import Cost, Figure, Shot, run

FRAME, SHUTTER = 48, 0.5
# The crop is a third of each side, and the converged frames have this many times the samples.
CROP, CONVERGED = 3, 32
FILM_WIDTH = 36


def read_exr(path: Path) -> NDArray[np.float64]:
    with OpenEXR.File(str(path)) as file:
        return np.array(next(iter(file.channels().values())).pixels[..., :3], np.float64)


def error(frame: NDArray[np.float64], converged: NDArray[np.float64]) -> float:
    """Over the middle of the frame that `converged` covers, less its rim, where the pixel filter is cut off."""
    (height, width, _), (top, left, _) = converged.shape, np.subtract(frame.shape, converged.shape) // 2
    return math.sqrt(np.mean((frame[top : top + height, left : left + width] - converged)[1:-1, 1:-1] ** 2))


def walla(shot: Shot, frame: int, folder: Path) -> tuple[Cost, NDArray[np.float64]]:
    """The whole command, from reading the shot to writing a PNG and an EXR, and the EXR's pixels."""
    cost = shot.changed("render.denoise=false", "render.exr=true").walla("render", "-o", folder, "--frames", frame)
    return cost, read_exr(Path(json.loads(cost.output)["files"][0]).with_suffix(".exr"))


def cycles(shot: Shot, job: dict[str, Any]) -> tuple[list[float], int, list[NDArray[np.float64]]]:
    """For a job of in_blender.py without its paths: the CPU seconds of each render, the peak bytes, and the pixels."""
    usd, file = shot.work / "for_cycles.usdc", shot.work / "for_cycles.json"
    shot.walla("export", "-o", usd, "--frames", job["frame"])
    outputs = [shot.work / f"cycles_{index}.exr" for index in range(len(job["renders"]))]
    renders = [task | {"output": str(output)} for task, output in zip(job["renders"], outputs, strict=True)]
    file.write_text(json.dumps(job | {"usd": str(usd), "renders": renders}))
    cost = run(sys.executable, Path(__file__).with_name("in_blender.py"), file)
    seconds = json.loads(cost.output.rpartition("seconds: ")[2].splitlines()[0])
    return seconds, cost.peak_bytes, [read_exr(output) for output in outputs]


def scaled(shot: Shot, agents: int) -> Shot:
    """The same density with so many agents. Their boxes are centred where the camera looks, so they fill its view."""
    file = tomllib.loads(shot.path.read_text())
    share, overrides = agents / sum(group["count"] for group in file["group"]), []
    for group in file["group"]:
        box = np.array(group["place"]["box"])
        box = (box - box.mean(axis=0)) * math.sqrt(share) + file["camera"]["look_at"]
        overrides += [f"group.{group['name']}.count={round(group['count'] * share)}"]
        overrides += [f"group.{group['name']}.place.box={box.round(2).tolist()}"]
    return Shot(shot.path, shot.work, [*overrides, f"render.shutter={SHUTTER}", *shot.overrides], shot.profile)


def whole_crowd(shot: Shot, job: dict[str, Any], largest: tuple[int, float, int]) -> list[Figure]:
    """The shot at its own size. Cycles' cost is on a straight line through the largest crowd's and two smaller ones."""
    agents, costs = sum(group["count"] for group in tomllib.loads(shot.path.read_text())["group"]), [largest]
    for fewer in (largest[0] // 5, largest[0] // 2):
        seconds, peak, _ = cycles(scaled(shot, fewer), job | {"renders": job["renders"][:1]})
        costs.append((fewer, seconds[0], peak))
    their_seconds, their_peak = [agents, 1] @ np.polyfit(np.array(costs)[:, 0], np.array(costs)[:, 1:], 1)
    scaled(shot, agents).walla("sim")
    ours, _ = walla(scaled(shot, agents), FRAME, shot.work / "whole")
    known = ", ".join(f"{count} in {seconds:.0f} s and {peak / 1e9:.1f} GB" for count, seconds, peak in sorted(costs))
    times = f"Walla {ours.cpu_seconds:.1f}, Cycles {their_seconds:.0f} CPU s, from {known}"
    sizes = f"Walla {ours.peak_bytes / 1e6:.0f} MB, Cycles {their_peak / 1e9:.0f} GB"
    return [
        Figure(f"a frame of {agents}, times as fast as Cycles", their_seconds / ours.cpu_seconds, times, least=60),
        Figure("% of Cycles' memory for that", 100 * ours.peak_bytes / their_peak, sizes, most=1),
    ]


def measure(shot: Shot, agents: int) -> list[Figure]:
    """Walla's time is the mean of a frame before Cycles runs and one after. Cycles' leaves out importing the USD."""
    settings, whole, shot = tomllib.loads(shot.path.read_text())["render"], shot, scaled(shot, agents)
    crop, many = [side // CROP for side in settings["size"]], settings["samples"] * CONVERGED
    shot.walla("sim")
    first, ours = walla(shot, FRAME, shot.work / "before")
    renders = [{"samples": settings["samples"], "seed": 0}, {"samples": many, "seed": 1, "crop": crop}]
    job = {"frame": FRAME, "shutter": SHUTTER, "ground": True, "renders": renders} | settings
    (their_seconds, _), their_peak, (theirs, their_best) = cycles(shot, job)
    second, _ = walla(shot, FRAME, shot.work / "after")
    middle = shot.changed(f"render.size={crop}", f"camera.film_width={FILM_WIDTH / CROP}")
    # The budget changes no pixel. This one holds every agent, which saves time.
    converged = middle.changed(f"render.samples={many}", "render.detail=0", f"render.geometry_budget={2 * agents}")
    converged = converged.changed("render.noise=0")
    _, our_best = walla(converged, FRAME, shot.work / "converged")

    seconds, peak = (first.cpu_seconds + second.cpu_seconds) / 2, max(first.peak_bytes, second.peak_bytes)
    our_error, their_error = error(ours, our_best), error(theirs, their_best)
    times = f"Walla {seconds:.1f}, Cycles {their_seconds:.1f} CPU s; {agents} agents"
    errors = f"Walla {our_error:.4f}, Cycles {their_error:.4f}, against {many} samples of the middle {crop}"
    apart = f"Walla's is {our_best.mean() / their_best.mean():.3f} times as bright"
    return [
        Figure("a frame, times as fast as Cycles", their_seconds / seconds, times, least=12),
        Figure("a frame's peak memory in MB", peak / 1e6, f"Cycles {their_peak / 1e6:.0f}", most=500),
        Figure("a frame's error over Cycles'", our_error / their_error, errors, most=1.1),
        Figure("% between the converged frames", 100 * np.abs(our_best - their_best).mean() / their_best.mean(), apart),
        *whole_crowd(whole, job, (agents, their_seconds, their_peak)),
    ]
