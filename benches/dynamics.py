"""Skirts, hair and ragdolls, beside Blender's cloth and its rigid bodies. Each is run at two lengths, so that what
does not depend on the frames cancels out."""

import sys
import time
from dataclasses import replace
from pathlib import Path

from programs import ROOT, Figure, Shot, run

SHORT, LONG, ROUNDS, FPS = 24, 168, 3, 24
CAST = """
include = ["{shared}/shots/folk.toml"]
[cast.folk.slots]
legs = ["{shared}/data/characters/townsfolk/wardrobe.glb#legs_skirt"]
hair = ["{shared}/data/characters/townsfolk/wardrobe.glb#hair_long"]
"""
WALKERS = """
[[group]]
count = {count}
place = {{ box = [[-40, 0, -40], [40, 0, 40]] }}
cue = [{{ go_along = [1, 0, 0] }}]
"""
# They are thrown at one another again and again, so that none falls asleep and is free.
FALLERS = """
[cast.town]
bodies = ["stock:people"]
clips = ["stock:clips"]
[[group]]
count = 200
place = { box = [[-9, 0, -9], [9, 0, 9]] }
cue = [{ idle = true }, { when = { frame = 1 }, ragdoll = { push = [2, 3, 1], get_up = false } }]
[dynamics]
gravity = { keys = [%s] }
"""


def each_frame(shot: Shot, changes: list[str], *options: object) -> tuple[float, float]:
    """The CPU seconds and the seconds on the clock that a frame adds to making again what each change makes stale."""
    costs = []
    for frames in SHORT, LONG:
        own, tries = shot.changed(f"frames=[1,{frames}]"), []
        own.walla("sim")
        for change in changes:
            start = time.perf_counter()
            tries.append((own.changed(change).walla("sim", *options).cpu_seconds, time.perf_counter() - start))
        costs.append((min(cpu for cpu, _ in tries), min(clock for _, clock in tries)))
    return (costs[1][0] - costs[0][0]) / (LONG - SHORT), (costs[1][1] - costs[0][1]) / (LONG - SHORT)


def measure(shot: Shot) -> list[Figure]:
    shot.work.mkdir(parents=True, exist_ok=True)

    def written(name: str, text: str) -> Shot:
        path = shot.work / f"{name}.toml"
        path.write_text(text)
        return replace(shot, path=path)

    cast, skirt = CAST.format(shared=ROOT.parent / "shared"), '[[cast.folk.loose]]\nskirt = "legs_skirt"\n'
    hair = '[[cast.folk.loose]]\nhair = "hair_long"\n'
    winds = [f"wind=[{{velocity=[{at + 1},0,0]}}]" for at in range(ROUNDS)]
    one = each_frame(written("skirts", cast + skirt + WALKERS.format(count=200)), winds, "--threads=1")[0] / 200
    both = each_frame(written("haired", cast + skirt + hair + WALKERS.format(count=1000)), winds, "--threads=2")[1]
    tilts = ", ".join(f"[{24 * at}, [{9 * (-1) ** at}, -9.81, 0]]" for at in range(10))
    seeds = [f"seed={at + 1}" for at in range(ROUNDS)]
    dolls, on_clock = each_frame(written("dolls", FALLERS % tilts), seeds, "--threads=2")
    peer = run(sys.executable, Path(__file__).with_name("blender_dynamics.py")).output.split()
    cloth, bodies = float(peer[-2]), float(peer[-1])
    return [
        Figure(
            "a skirt of 18 chains of 9 joints, ms a frame",
            1e3 * one,
            f"with its wearer's pose and its storing; Blender's cloth of 18 by 9 points takes {cloth / one:.0f} times that",
            most=0.05,
        ),
        Figure("1,000 skirts with hair, frames a second", 1 / both, "on the clock, with two threads", least=FPS),
        Figure(
            "200 ragdolls, frames a second",
            1 / on_clock,
            f"on the clock, with two threads; {5 * dolls:.3f} ms of CPU for each, and {1e3 * bodies:.3f} in Blender",
            least=FPS,
        ),
    ]
