"""A shot file, and the stages that can be asked of it."""

import json
import os
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from walla import _native
from walla._callbacks import Deformer, Steering, deform_with, steer_with
from walla._crowd import Crowd, Frames, ends, warn

Place = str | os.PathLike[str]
# Only a file that opens with this is ever replaced.
HEADING = "# Written by a program, which may write it again. Remove this line to keep your changes."


@dataclass(frozen=True)
class Order:
    """What the compiled half is asked to do."""

    path: Path
    work: Path | None
    overrides: list[str]
    stage: str = "open"
    output: Place | None = None
    frames: tuple[int, int] | None = None
    draft: bool = False
    procedural: bool = False
    server: tuple[str, str | None] | None = None
    above: float = 0.0


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a shot cannot hold a {type(value).__name__}")


class Shot:
    """A shot file. Each stage first brings those before it up to date, with the GIL released.

    `overrides` are as the command's `--with`: `key=value`, with the value in TOML. `steer` is called before each step
    of the simulation. Walla cannot tell whether a function has changed, so a steered shot is simulated once for each
    `Shot`.
    """

    def __init__(
        self, path: Place, *, work: Place | None = None, overrides: Iterable[str] = (), steer: Steering | None = None
    ) -> None:
        self.path = Path(path).absolute()
        self._order = Order(self.path, None if work is None else Path(work).absolute(), list(overrides))
        self._steering = None if steer is None else (partial(steer_with, steer), uuid.uuid4().hex)
        self.work = self._stage(self._order)[0]
        """Where its cache and its prepared casts are kept."""

    @classmethod
    def build(
        cls, path: Place, table: Mapping[str, Any], *, work: Place | None = None, steer: Steering | None = None
    ) -> "Shot":
        """Writes a table with the shot file's keys to a `.toml`, and opens that. A shot of your own is never replaced."""
        path = Path(path)
        if path.suffix.lower() != ".toml":
            raise _native.Error(f"a shot's name has to end in .toml, and this is {path}")
        if path.exists() and not path.read_bytes().startswith(HEADING.encode()):
            raise _native.Error(f"{path} was not written by Shot.build, so it is kept: choose another name")
        _native.write_shot(path, json.dumps(dict(table), default=_plain, allow_nan=False), HEADING)
        return cls(path, work=work, steer=steer)

    def _stage(self, order: Order, deformer: Deformer | None = None) -> list[Path]:
        rig = None if deformer is None else (partial(deform_with, deformer), uuid.uuid4().hex)
        files, said = _native.stage(order, self._steering, rig)
        warn(said, 4)
        return files

    def simulate(self, to: Place | None = None) -> Crowd:
        """Gives the crowd, and puts a copy of its cache at `to`, which ends in `.walla`."""
        return Crowd(self._stage(replace(self._order, stage="simulate", output=to))[0])

    def render(
        self,
        folder: Place | None = None,
        frames: Frames | None = None,
        *,
        draft: bool = False,
        deformer: Deformer | None = None,
        above: float = 200,
        server: str | None = None,
    ) -> list[Path]:
        """Gives each frame's PNG.

        `deformer` is called on this thread for each agent who is over `above` pixels tall, and fades in from four
        fifths of that. `server` is the URL of `walla serve`, whose token is taken from `WALLA_TOKEN`.
        """
        if not above >= 0:
            raise _native.Error(f"`above` is a number of pixels, and this is {above}")
        served = None if server is None else (server, os.environ.get("WALLA_TOKEN") or None)
        order = replace(self._order, stage="render", output=folder, frames=ends(frames), draft=draft)
        return self._stage(replace(order, server=served, above=above), deformer)

    def export(self, to: Place, frames: Frames | None = None, *, procedural: bool = False) -> Path:
        """Writes the crowd, the set and the camera in the format that `to` ends in."""
        order = replace(self._order, stage="export", output=to, frames=ends(frames), procedural=procedural)
        return self._stage(order)[0]
