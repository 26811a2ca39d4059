"""The CPU's share of a frame of the viewer, in wall time on two threads, beside OpenUSD's posing of the same crowd."""

import os
import time
from collections.abc import Iterator

import numpy as np
from programs import Figure, Shot, run, viewer, written
from pxr import Usd, UsdSkel
from rendering import scaled

PICTURES = 20
CAMERAS = {"the shot's camera": [], "all in view": ["camera.position=[0,90,150]", "camera.look_at=[0,0,15]"]}
STOCK = """frames = [1, 48]
camera = { position = [0, 90, 150], look_at = [0, 0, 15] }
cast.town = { bodies = ["stock:people"], clips = ["stock:clips"] }
group = [{ count = 10000, place = { box = [[-70, 0, -70], [70, 0, 70]] }, cue = [{ go_along = [1, 0, 0] }] }]
"""


def played(shot: Shot, poses: str, pictures: int) -> tuple[float, str]:
    """The median milliseconds, and the rest in words."""
    program = viewer(shot.profile).with_name("examples") / "view_bench"
    os.environ["RAYON_NUM_THREADS"] = "2"
    gpu, *lines = run(program, shot.path, shot.work, pictures, poses, *shot.overrides).output.strip().splitlines()
    del os.environ["RAYON_NUM_THREADS"]
    cpu, rest, seen, exact = np.array([line.split() for line in lines], float).T
    who = f"{seen.mean():,.0f} agents drawn, {exact.mean():,.0f} exactly posed"
    return float(np.median(cpu)), f"the worst {cpu.max():.1f} ms; {who}; then {np.median(rest):,.0f} ms on {gpu}"


def usd_milliseconds(shot: Shot) -> float:
    """Only the skinning transforms of each agent on one thread, with all queries made beforehand."""
    shot.walla("export", "-o", shot.work / "posed.usdc", "--frames=1-4")
    stage, cache = Usd.Stage.Open(str(shot.work / "posed.usdc")), UsdSkel.Cache()
    skeletons = [UsdSkel.Skeleton(prim) for prim in stage.Traverse() if prim.IsA(UsdSkel.Skeleton)]
    queries, rounds = [cache.GetSkelQuery(skeleton) for skeleton in skeletons], []
    for frame in (1.4, 2.4, 3.4):
        before = time.process_time()
        if not all(len(query.ComputeSkinningTransforms(frame)) for query in queries):
            raise AssertionError("OpenUSD cannot pose the crowd")
        rounds.append(1e3 * (time.process_time() - before))
    return min(rounds)


def measure(shot: Shot) -> Iterator[Figure]:
    """A software driver takes seconds for each picture, so each figure is given as it comes."""
    shot.walla("sim")
    usual = {}
    for name, camera in CAMERAS.items():
        usual[name] = played(shot.changed(*camera), "usual", PICTURES)
        yield Figure(f"ms of CPU a frame, {name}", *usual[name], most=8)
    stock = written(shot, "stock", STOCK)
    yield Figure("ms of CPU a frame, stock people", *played(stock, "usual", PICTURES // 2), most=8)
    exact = played(shot.changed(*CAMERAS["all in view"]), "exact", PICTURES // 4)
    yield Figure("ms of CPU a frame, all in view and exact", *exact)
    usd = usd_milliseconds(shot)
    yield Figure("times as fast as usd-core poses them", 0.5 * usd / usual["all in view"][0], f"{usd:.0f} ms, halved")
    large = scaled(shot, 100_000).changed("frames=[1,24]", "camera.position=[0,285,520]", "camera.look_at=[0,0,92]")
    yield Figure("ms of CPU a frame, 100,000 in view", *played(large, "usual", 5))
