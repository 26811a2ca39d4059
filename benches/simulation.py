"""All of `walla sim` on crossing.toml beside pyrvo's avoidance alone, in CPU time for each agent and frame."""

import json
import random
import time
import tomllib
from pathlib import Path

import pyrvo
from programs import Figure, Shot, built, run
from pxr import Usd

# RVO2's settings: neighbours within so many metres, how many of them, seconds ahead for agents and for obstacles,
# the radius, and the top speed.
AVOIDANCE = (3.0, 10, 2.0, 2.0, 0.22, 1.8)
ROUNDS = 3


def rvo_scene(shot: Shot, first_frame: Path) -> pyrvo.RVOSimulator:
    """Each agent where Walla placed it, already walking the way that its group is told to."""
    file, draw = tomllib.loads(shot.path.read_text()), random.Random(1)
    cues = {group["name"]: group["cue"][0] for group in file["group"]}
    scene, stage = pyrvo.RVOSimulator(1 / file["fps"], *AVOIDANCE), Usd.Stage.Open(str(first_frame))
    for prim in stage.GetPrimAtPath("/World/Crowd").GetChildren():
        cue = cues[prim.GetName().rpartition("_")[0]]
        x, _, z = prim.GetAttribute("xformOp:translate").Get(stage.GetStartTimeCode())
        speed, agent = draw.uniform(*cue["speed"]), scene.add_agent((x, z))
        velocity = (cue["go_along"][0] * speed, cue["go_along"][2] * speed)
        scene.set_agent_velocity(agent, velocity)
        scene.set_agent_pref_velocity(agent, velocity)
    return scene


def measure(shot: Shot) -> list[Figure]:
    """The least of a few rounds of each, taken in turn. Only pyrvo's steps are timed, and the whole of Walla's run."""
    cache, first_frame = Path(json.loads(shot.walla("sim").output)["cache"]), shot.work / "first_frame.usdc"
    first, last = tomllib.loads(shot.path.read_text())["frames"]
    shot.walla("export", "-o", first_frame, "--frames", first)
    ours, theirs, frames = [], [], last - first + 1
    for _ in range(ROUNDS):
        # The prepared library stays.
        cache.unlink()
        ours.append(shot.walla("sim", "--threads", 1).cpu_seconds)
        scene, before = rvo_scene(shot, first_frame), time.process_time()
        for _ in range(frames):
            scene.do_step()
        theirs.append(time.process_time() - before)
    agents = scene.get_num_agents()
    walla, rvo = (min(seconds) / (agents * frames) * 1e9 for seconds in (ours, theirs))
    size = json.loads(run(built(), "inspect", cache, "--json").output)["bytes_per_agent_frame"]
    speeds = f"Walla {walla:.0f} ns, pyrvo {rvo:.0f} ns an agent-frame; {agents} agents, {frames} frames"
    return [
        Figure("simulation, times as fast as pyrvo", rvo / walla, speeds, least=2),
        Figure("recipe bytes an agent-frame", size, f"the whole cache is {cache.stat().st_size / 1e6:.1f} MB", most=8),
    ]
