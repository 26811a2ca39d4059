"""All of `walla sim` on crossing.toml beside the avoidance alone of pyrvo and of dodgy_2d, in CPU time."""

import json
import time
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyrvo
from numpy.typing import NDArray
from programs import ROOT, Cost, Figure, Shot, built, run
from rendering import scaled

# RVO2's settings: neighbours within so many metres, how many of them, seconds ahead for agents and for obstacles,
# the radius, and the top speed.
AVOIDANCE = (3.0, 10, 2.0, 2.0, 0.22, 1.8)
ROUNDS = 3
Peer = Callable[[Shot, NDArray[np.float32], int, float], float]


def simulate_again(shot: Shot, threads: int) -> Cost:
    """The prepared library stays."""
    (shot.work / shot.path.with_suffix(".walla").name).unlink(missing_ok=True)
    return shot.walla("sim", "--threads", threads)


def starts(shot: Shot, cache: str) -> NDArray[np.float32]:
    """For each agent, where Walla placed it in plan, and the velocity that its group is told to walk at."""
    file, draw = tomllib.loads(shot.path.read_text()), np.random.default_rng(1)
    groups, agents = file["group"], int(run(built("roots"), cache, shot.work / "roots", 1).output)
    share, velocities = agents / sum(group["count"] for group in groups), []
    for group in groups:
        low, high = group["cue"][0]["speed"]
        speeds = draw.uniform(low, high, round(group["count"] * share))
        velocities.append(np.outer(speeds, group["cue"][0]["go_along"]))
    roots = np.fromfile(shot.work / "roots", np.float32).reshape(-1, 3)
    return np.hstack([roots[:, ::2], np.vstack(velocities)[:, ::2]]).astype(np.float32)


def rvo(_: Shot, agents: NDArray[np.float32], frames: int, fps: float) -> float:
    """Only its steps are timed."""
    scene = pyrvo.RVOSimulator(1 / fps, *AVOIDANCE)
    for x, z, *velocity in agents.tolist():
        agent = scene.add_agent((x, z))
        scene.set_agent_velocity(agent, velocity)
        scene.set_agent_pref_velocity(agent, velocity)
    before = time.process_time()
    for _frame in range(frames):
        scene.do_step()
    return time.process_time() - before


def dodgy(shot: Shot, agents: NDArray[np.float32], frames: int, fps: float) -> float:
    folder = ROOT / "benches/dodgy"
    run("cargo", "build", "--release", "--manifest-path", folder / "Cargo.toml", "--target-dir", folder / "target")
    agents.tofile(shot.work / "starts")
    return run(folder / "target/release/dodgy-peer", shot.work / "starts", frames, fps).cpu_seconds


def compare(shot: Shot, name: str, peer: Peer, least: float) -> Figure:
    """The least of a few rounds of each, taken in turn. The peer takes a step for each frame."""
    file, agents = tomllib.loads(shot.path.read_text()), starts(shot, json.loads(shot.walla("sim").output)["cache"])
    frames = file["frames"][1] - file["frames"][0] + 1
    rounds = [(simulate_again(shot, 1).cpu_seconds, peer(shot, agents, frames, file["fps"])) for _ in range(ROUNDS)]
    ours, theirs = np.min(rounds, axis=0) / (len(agents) * frames) * 1e9
    speeds = f"Walla {ours:.0f} ns, {name} {theirs:.0f} ns an agent-frame; {len(agents)} agents, {frames} frames"
    return Figure(f"simulation, times as fast as {name}", theirs / ours, speeds, least=least)


def measure(shot: Shot) -> list[Figure]:
    small = compare(shot, "pyrvo", rvo, least=6)
    cache = Path(json.loads(shot.walla("sim").output)["cache"])
    size = json.loads(run(built(), "inspect", cache, "--json").output)["bytes_per_agent_frame"]
    whole = f"the whole cache is {cache.stat().st_size / 1e6:.1f} MB"
    large = compare(scaled(shot, 100_000), "dodgy_2d", dodgy, least=2)
    return [small, large, Figure("recipe bytes an agent-frame", size, whole, most=5)]
