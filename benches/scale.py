"""How Walla's costs on crossing.toml grow with the crowd, the threads and the shot's length."""

import math
import shutil
import time
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from programs import Cost, Figure, Shot
from rendering import FRAME, scaled
from simulation import ROUNDS, simulate_again

LONG_SHOT = 4800


def render_again(shot: Shot, threads: int, frame: int = FRAME) -> Cost:
    shutil.rmtree(shot.work / "timed", ignore_errors=True)
    return shot.walla("render", "-o", shot.work / "timed", "--frames", frame, "--threads", threads)


def filling(shot: Shot, agents: int) -> Shot:
    """So many agents, with the camera as far off as makes them fill the frame that a thousand do."""
    camera = tomllib.loads(shot.path.read_text())["camera"]
    eye = camera["look_at"] + np.array([0, 14, 27]) * math.sqrt(agents / 1000)
    return scaled(shot, agents).changed(f"camera.position={eye.round(2).tolist()}")


def million(shot: Shot) -> Iterator[Figure]:
    first, last = tomllib.loads(shot.path.read_text())["frames"]
    few, many = scaled(shot, 10_000), filling(shot, 1_000_000)
    before, large = simulate_again(few, 2), simulate_again(many, 2)
    frame = render_again(many.changed("render.size=[1920,1080]"), 2)
    small = (before.cpu_seconds + simulate_again(few, 2).cpu_seconds) / 2
    each = np.array([small / 10_000, large.cpu_seconds / 1_000_000]) / (last - first + 1) * 1e9
    yield Figure("growth of an agent-frame's time to a million", each[1] / each[0], f"{each.round()} ns", most=1.5)
    yield Figure("GB to simulate a million", large.peak_bytes / 1e9, f"{large.cpu_seconds:.0f} CPU s", most=4)
    yield Figure("GB for 1920x1080 of them", frame.peak_bytes / 1e9, f"{frame.cpu_seconds:.0f} CPU s", most=4)


def full_frames(shot: Shot) -> Iterator[Figure]:
    def best(own: Shot) -> Cost:
        own.walla("sim")
        return min((render_again(own, 2) for _ in range(2)), key=lambda cost: cost.cpu_seconds)

    few, many = best(filling(shot, 1000)), best(filling(shot, 50_000))
    times = f"{few.cpu_seconds:.1f} and {many.cpu_seconds:.1f} CPU s"
    yield Figure("a frame of 50,000 over one of 1,000", many.cpu_seconds / few.cpu_seconds, times, most=3)
    yield Figure("GB for that frame", many.peak_bytes / 1e9, f"{few.peak_bytes / 1e9:.2f} for 1,000", most=1)


def two_threads(name: str, shot: Shot, work: Callable[[Shot, int], Cost]) -> Figure:
    """In waits: two runs of one thread side by side, against one run of two threads."""
    twins = [replace(shot, work=shot.work / side) for side in ("left", "right")]

    def wait(shots: list[Shot], threads: int) -> float:
        with ThreadPoolExecutor() as pool:
            began = time.monotonic()
            list(pool.map(lambda own: work(own, threads), shots))
            return time.monotonic() - began

    for twin in twins:
        twin.walla("sim")
    apart, together = np.min([(wait(twins, 1), wait(twins[:1], 2)) for _ in range(ROUNDS)], axis=0)
    times = f"two runs {apart:.1f} s, one with two threads {together:.1f} s"
    return Figure(f"two threads' share of two runs' work, {name}", apart / 2 / together, times, least=0.9)


def long_shot(shot: Shot) -> Iterator[Figure]:
    """They stroll, so that the last frame has as many in view as the first."""
    groups = [group["name"] for group in tomllib.loads(shot.path.read_text())["group"]]
    strolling = scaled(shot, 10_000).changed(*(f"group.{name}.cue=[{{wander=true}}]" for name in groups))
    short, long = (strolling.changed(f"frames=[1,{frames}]") for frames in (LONG_SHOT // 10, LONG_SHOT))
    peaks = [simulate_again(own, 2).peak_bytes / 1e6 for own in (short, long)]
    detail = f"{peaks[0]:.0f} MB for {LONG_SHOT // 10} frames, {peaks[1]:.0f} for {LONG_SHOT}"
    yield Figure("memory to simulate ten times as long", peaks[1] / peaks[0], detail)
    rounds = [[render_again(long, 2, frame).cpu_seconds for frame in (1, LONG_SHOT)] for _ in range(2)]
    first, last = np.min(rounds, axis=0)
    yield Figure("the last frame's time over the first's", last / first, f"{first:.1f} and {last:.1f} CPU s", most=1.1)


def measure(shot: Shot) -> Iterator[Figure]:
    shot.walla("sim")
    yield from full_frames(shot)
    yield two_threads("simulating 100,000", scaled(shot, 100_000), simulate_again)
    yield two_threads("rendering 10,000", shot, render_again)
    yield from long_shot(shot)
    yield from million(shot)
