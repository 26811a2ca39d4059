"""A stadium of 30,000 as USD, and how small the point cache makes the plaza."""

import json
import time

from programs import Figure, Shot, built, run
from pxr import Usd, UsdSkel

STADIUM = ("frames=[1, 240]", "group.fans.count=30000", "group.fans.place.spacing=0.42")


def stadium(shot: Shot) -> list[Figure]:
    run(built(), "new", shot.work / "stadium", "--example", "stadium")
    shot, usd = Shot(shot.work / "stadium/shot.toml", shot.work / "stadium", STADIUM), shot.work / "stadium.usdc"
    shot.walla("sim")
    before = time.perf_counter()
    cost = shot.walla("export", "-o", usd)
    exported = time.perf_counter()
    stage = Usd.Stage.Open(str(usd))
    opened = time.perf_counter()
    agents = sum(prim.IsA(UsdSkel.Root) for prim in stage.GetPrimAtPath("/World/Crowd").GetChildren())
    spent = f"{cost.cpu_seconds:.0f} s of CPU, and {cost.peak_bytes / 1e6:.0f} MB at most"
    return [
        Figure("stadium, MB of USD", usd.stat().st_size / 1e6, "240 frames", most=500),
        Figure("stadium, seconds of waiting", exported - before, spent, most=120),
        Figure("stadium, agents that OpenUSD finds", agents, f"it opens in {opened - exported:.0f} s", least=30_000),
    ]


def point_cache(shot: Shot) -> list[Figure]:
    shot, packed = Shot(shot.path.with_name("plaza.toml"), shot.work), shot.work / "plaza.wpc"
    shot.walla("export", "-o", shot.work / "plaza.usdc", "--baked", "--frames", 1001)
    stage = Usd.Stage.Open(str(shot.work / "plaza.usdc"))
    meshes = (prim for prim in Usd.PrimRange(stage.GetPrimAtPath("/World/Crowd")) if prim.HasAttribute("points"))
    points = sum(len(mesh.GetAttribute("points").Get(1001)) for mesh in meshes)
    cost = shot.walla("export", "-o", packed)
    first, last = json.loads(run(built(), "inspect", packed, "--json").output)["objects"][0]["frames"]
    raw, size = 12 * points * (last - first + 1), packed.stat().st_size
    detail = f"{size / 1e6:.0f} MB of {raw / 1e6:.0f} MB, in {cost.cpu_seconds:.0f} s of CPU"
    return [Figure("point cache, as a share of raw floats", size / raw, detail, most=0.1)]


def measure(shot: Shot) -> list[Figure]:
    return stadium(shot) + point_cache(shot)
