"""Ten thousand distinct looks of the stock cast beside ten, in CPU time on one thread. It reads Linux's /proc."""

import json
from dataclasses import dataclass
from pathlib import Path

from programs import Figure, Shot, built, run

SHOT = """frames = [1, 2]
[cast.town]
bodies = ["stock:people"]
clips = ["stock:clips"]
[[group]]
count = {count}
cue = [{{ go_to = [0, 0, 900], face = "smile" }}]
"""
FEW, MANY, ROUNDS = 10, 10_500, 3
# How many agents are deformed for one figure, by level of detail.
WORK = {0: MANY, 2: 2 * MANY, 4: 8 * MANY}


@dataclass
class Trial:
    """What deforming the agents of one cache took."""

    looks: int
    load_seconds: float
    seconds_each: float
    vertices_each: float
    held_bytes: int


def trial(cache: str, level: int) -> Trial:
    program = built("looks_bench")
    load = min(run(program, cache, level, 0).cpu_seconds for _ in range(ROUNDS))
    best = min((run(program, cache, level, WORK[level]) for _ in range(ROUNDS)), key=lambda cost: cost.cpu_seconds)
    looks, vertices, kilobytes = map(int, best.output.split())
    return Trial(looks, load, (best.cpu_seconds - load) / WORK[level], vertices / WORK[level], 1024 * kilobytes)


def simulated(work: Path, count: int) -> str:
    work.mkdir(parents=True, exist_ok=True)
    (path := work / f"looks{count}.toml").write_text(SHOT.format(count=count))
    return str(json.loads(Shot(path, work).walla("sim").output)["cache"])


def measure(shot: Shot) -> list[Figure]:
    caches, figures = [simulated(shot.work, count) for count in (FEW, MANY)], []
    for level in WORK:
        few, many = (trial(cache, level) for cache in caches)
        if level == 0:
            figures.append(Figure("seconds to open the stock cast", few.load_seconds, "the whole process", most=1))
        sides = [
            f"{own.looks:,} looks: {1e6 * own.seconds_each:.1f} µs for {own.vertices_each:,.0f} vertices"
            for own in (few, many)
        ]
        figures.append(
            Figure(f"time at level {level}", many.seconds_each / few.seconds_each, "; ".join(sides), most=1.3)
        )
        held = "; ".join(f"{own.looks:,} looks: {own.held_bytes / 1e6:.0f} MB" for own in (few, many))
        figures.append(Figure(f"memory at level {level}", many.held_bytes / few.held_bytes, held, most=1.5))
    return figures
