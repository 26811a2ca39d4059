"""The wheel, and a small shot for the programs that load Walla."""

import functools
import sys
import tempfile
import zipfile
from pathlib import Path

from test_usd import ROOT, run

SCRATCH = tempfile.TemporaryDirectory()

# Dressed people in red and blue who pass near the camera, and some who stand far off.
CENTIMETRES = """
frames = [1, 48]
units = "cm"
up = "z"
[cast.folk]
bodies = ["stock:people#ada", "stock:people#ben"]
clips = ["stock:clips"]
colors = { top = ["#d01010", "#1030d0"] }
[[group]]
name = "near"
count = 6
place = { box = [[-300, -100, 0], [0, 200, 0]] }
cue = [{ go_along = [1, 0, 0] }]
attributes = { age = [20, 60] }
[[group]]
name = "far"
count = 6
place = { box = [[-900, 5000, 0], [900, 6000, 0]] }
[camera]
position = [0, -600, 150]
look_at = [0, 0, 100]
[render]
size = [480, 270]
samples = 2
"""


@functools.cache
def wheel():
    folder = Path(SCRATCH.name, "wheels")
    build = ["build", "--profile", "dev", "--compatibility", "linux", "--out", folder]
    run("env", "-C", ROOT, sys.executable, "-m", "maturin", *build)
    return next(folder.glob("walla-*.whl"))


@functools.cache
def package():
    """The folder that the wheel is unpacked in."""
    zipfile.ZipFile(wheel()).extractall(folder := Path(SCRATCH.name, "package"))
    return folder


def imported():
    sys.path.insert(0, str(package()))
    return __import__("walla")
