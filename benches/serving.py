"""The server beside the C library in-process, and eight clients for a minute."""

import contextlib
import ctypes
import http.client
import json
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from programs import Figure, Shot, built, c_library, run

CLIENTS, MINUTE = 8, 60
BATCH, ROUNDS = 100, 3


def arrays(reply: bytes) -> Iterator[tuple[str, NDArray[Any]]]:
    """As docs/server.md has it."""
    view = memoryview(reply)
    while view:
        name, kind = (bytes(own).rstrip(b"\0").decode() for own in (view[:24], view[24:28]))
        size = int.from_bytes(view[28:32], "little")
        yield name, np.frombuffer(view[32 : 32 + size], kind)
        view = view[32 + size + -size % 8 :]


@contextlib.contextmanager
def served(program: str, cache: object, *options: str) -> Iterator[tuple[str, int]]:
    """A server on loopback: its URL and its process's number."""
    command = [program, "serve", str(cache), "--listen", "0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")["url"], server.pid
        finally:
            server.kill()


class Client:
    def __init__(self, url: str) -> None:
        self.connection, self.room = http.client.HTTPConnection(url.removeprefix("http://")), bytearray(1 << 20)

    def deform(self, agents: range, frame: float, level: int) -> int:
        """Takes the whole reply, and gives its size."""
        question = {"agents": list(agents), "frames": [frame], "level": level, "normals": True}
        self.connection.request("POST", "/v1/deform", json.dumps(question))
        reply = self.connection.getresponse()
        if reply.status != 200:
            raise RuntimeError(reply.read())
        return sum(iter(lambda: reply.readinto(self.room), 0))


def opened(cache: str) -> tuple[Any, ctypes.c_void_p]:
    library, crowd = ctypes.CDLL(str(c_library())), ctypes.c_void_p()
    if library.walla_open(cache.encode(), None, ctypes.byref(crowd)):
        raise RuntimeError(f"cannot open {cache}")
    return library, crowd


def cache_size(cache: str) -> Figure:
    (library, crowd), count, vertices = opened(cache), ctypes.c_uint32(), 0
    told = json.loads(run(built(), "inspect", cache, "--json").output)
    for agent in range(told["agents"]):
        library.walla_vertex_count(crowd, agent, 0, ctypes.byref(count))
        vertices += count.value
    baked = 12 * vertices * (told["frames"][1] - told["frames"][0] + 1)
    return Figure(
        "the whole cache, MB", Path(cache).stat().st_size / 1e6, f"baked points: {baked / 1e9:.0f} GB", most=35
    )


def in_process(cache: str) -> Any:
    library, crowd = opened(cache)
    place, (points, normals) = (ctypes.c_double * 16)(), [(ctypes.c_float * 300_000)() for _ in range(2)]
    room, call = ctypes.c_size_t(100_000), library.walla_deform

    def deform(agents: range, frame: float, level: int) -> None:
        time_there = ctypes.c_double(frame)
        if any(call(crowd, agent, time_there, level, place, points, normals, room) for agent in agents):
            raise RuntimeError("walla_deform failed")

    return deform


def rate(deform: Any, level: int, batch: int, count: int) -> float:
    before = time.perf_counter()
    for first in range(0, count, batch):
        deform(range(first, first + batch), 100.5, level)
    return count / (time.perf_counter() - before)


def speeds(cache: str) -> Iterator[Figure]:
    """One thread deforms in each, and the waits are timed, so the client's reading counts."""
    local = in_process(cache)
    with served(built(), cache, "--threads", "1") as (url, _):
        remote = Client(url).deform
        for level, batch in (0, BATCH), (2, BATCH), (4, BATCH), (0, 1):
            count = 10_000 if level else 3000
            rounds = [[rate(each, level, batch, count) for each in (remote, local)] for _ in range(ROUNDS)]
            there, here = np.max(rounds, 0)
            name = f"served agents a second at level {level}, {batch} a request, over in-process"
            yield Figure(name, there / here, f"{there:.0f} beside {here:.0f}", least=0.25)


def endurance(cache: str) -> Iterator[Figure]:
    with served(built(), cache) as (url, process), ThreadPoolExecutor(CLIENTS) as pool:
        done = threading.Event()

        def ask(seed: int) -> int:
            client, draw, count = Client(url), np.random.default_rng(seed), 0
            while not done.is_set():
                first, size, level = (int(draw.integers(most)) for most in (9900, BATCH, 5))
                client.deform(range(first, first + size + 1), draw.uniform(1, 240), level)
                count += size + 1
            return count

        clients, sizes = [pool.submit(ask, seed) for seed in range(CLIENTS)], []
        for _ in range(MINUTE):
            time.sleep(1)
            sizes.append(int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6)
        done.set()
    errors = [error for client in clients if (error := client.exception())]
    agents = sum(client.result() for client in clients if not client.exception())
    yield Figure(f"errors of {CLIENTS} clients in {MINUTE} s", len(errors), f"{agents} agents {errors}", most=0)
    detail = f"{sizes[9]:.0f} MB at 10 s, and at most {max(sizes[9:]):.0f} MB after"
    yield Figure("the server's growth in memory", max(sizes[9:]) / sizes[9], detail, most=1.1)


def measure(shot: Shot) -> list[Figure]:
    cache = json.loads(shot.walla("sim").output)["cache"]
    return [cache_size(cache), *speeds(cache), *endurance(cache)]
