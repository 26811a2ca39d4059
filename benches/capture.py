"""The mocap stage in CPU time on one thread, beside real time, and its memory on a take of 2 GB beside ezc3d's."""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from programs import ROOT, Figure, Shot, built, run

DATA = ROOT.parent / "shared/data"
KARATE = DATA / "c3d/135_02.c3d"
ROUNDS, CHARACTERS, SECONDS = 3, 100, 30
ACTORS, LARGE_BYTES = 6, 2 << 30


def large_take(path: Path, walla: str) -> None:
    """Six of the karate side by side, forward and backward in turn, with 560 analog samples in each frame."""
    source = KARATE.read_bytes()
    markers, _, first, last = struct.unpack_from("<4H", source, 2)
    start, count = 512 * (struct.unpack_from("<H", source, 16)[0] - 1), last - first + 1
    points = np.frombuffer(source, "<f4", count * markers * 4, start).reshape(count, markers, 4)
    points = np.concatenate([points + np.array([3000 * at, 0, 0, 0], "<f4") for at in range(ACTORS)], 1).reshape(
        count, -1
    )
    rows = np.pad(np.concatenate([points, points[::-1]]), ((0, 0), (0, 560)))
    laps = LARGE_BYTES // rows.nbytes + 1
    names = json.loads(run(walla, "inspect", KARATE, "--json").output)["labels"]
    labels = "".join(f"a{at}:{name.split(':')[1]:5}" for at in range(ACTORS) for name in names).encode()

    def entry(group: int, name: str, body: bytes) -> bytes:
        return struct.pack("bb", len(name), group) + name.encode() + struct.pack("<H", len(body) + 3) + body + b"\0"

    parameters = b"\1\x50\x08\x54" + entry(-1, "POINT", b"") + entry(1, "UNITS", b"\xff\1\2mm")
    parameters += entry(1, "LABELS", bytes([255, 2, 8, ACTORS * markers]) + labels)
    parameters += entry(1, "FRAMES", b"\4\0" + struct.pack("<f", laps * len(rows)))
    header = struct.pack("<BB5HfHHf", 2, 0x50, ACTORS * markers, 560, 1, 65535, 0, -1, 10, 10, 120)
    with path.open("wb") as file:
        file.write(header.ljust(512, b"\0") + parameters.ljust(4096, b"\0"))
        for _ in range(laps):
            file.write(rows.tobytes())


def measure(shot: Shot) -> list[Figure]:
    shot.work.mkdir(parents=True, exist_ok=True)
    walla, live = (built(example, shot.profile) for example in (None, "live_bench"))
    solve = (walla, "solve", KARATE, "-o", shot.work / "karate.bvh", "--threads=1", "--json")
    best = min((run(*solve) for _ in range(ROUNDS)), key=lambda cost: cost.cpu_seconds)
    report = json.loads(best.output)
    seconds = report["frames"] / report["fps"]
    read = run(sys.executable, "-c", f"import ezc3d; ezc3d.c3d({str(KARATE)!r})")
    beside = f"{best.cpu_seconds:.2f} s for {seconds:.1f}; ezc3d takes {read.cpu_seconds:.2f} s only to read it"
    figures = [Figure("times real time that the karate is solved at", seconds / best.cpu_seconds, beside, least=20)]

    take, body = DATA / "mocap/other/animated_drawings/jesse_dance.bvh", DATA / "characters/townsfolk/man.glb"
    load, whole = (
        min((run(live, take, body, CHARACTERS, own) for _ in range(ROUNDS)), key=lambda it: it.cpu_seconds)
        for own in (0, SECONDS)
    )
    share, (bones, joints) = (whole.cpu_seconds - load.cpu_seconds) / SECONDS, whole.output.split()
    each = f"{1e6 * share / 60 / CHARACTERS:.1f} µs to decode {bones} bones and pose {joints} joints"
    figures.append(Figure(f"share of a core that {CHARACTERS} streams take at 60 fps", share, each, most=0.2))

    large_take(large := shot.work / "large.c3d", walla)
    cost, size = run(walla, "clean", large, "--json"), large.stat().st_size
    large.unlink()
    ezc3d = read.peak_bytes - run(sys.executable, "-c", "import ezc3d").peak_bytes
    beside = f"{cost.peak_bytes / 1e6:.0f} MB and {cost.cpu_seconds:.0f} s for {size / 1e9:.2f} GB"
    beside += f"; ezc3d takes {ezc3d / KARATE.stat().st_size:.0f} times the karate's size"
    return [
        *figures,
        Figure("memory that cleaning takes, over the take's size", cost.peak_bytes / size, beside, most=0.25),
    ]
