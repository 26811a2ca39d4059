"""Builds and runs programs, and measures what they cost."""

import functools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A child's peak memory starts at its parent's, so a small process of its own starts it and reports.
METER = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:]).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024)}")
sys.exit(code)
"""


@dataclass
class Cost:
    """What one run of a program took, and what it printed."""

    cpu_seconds: float
    peak_bytes: int
    output: str


@dataclass
class Figure:
    """One result, and the least or the most that it should be."""

    name: str
    value: float
    detail: str
    least: float | None = None
    most: float | None = None

    def is_met(self) -> bool:
        return (self.least is None or self.value >= self.least) and (self.most is None or self.value <= self.most)

    def __str__(self) -> str:
        bounds = [
            f"{word} {bound:g}"
            for word, bound in (("at least", self.least), ("at most", self.most))
            if bound is not None
        ]
        verdict = f" [{' and '.join(bounds)}: {'met' if self.is_met() else 'MISSED'}]" if bounds else ""
        return f"{self.name}: {self.value:.3g}{verdict}\n    {self.detail}"


def run(*command: object) -> Cost:
    """Runs a program to its end. The CPU time is that of all its threads, in the program and in the kernel."""
    words = [str(word) for word in command]
    done = subprocess.run([sys.executable, "-S", "-c", METER, *words], capture_output=True, text=True, check=False)
    output, _, usage = done.stdout.rstrip().rpartition("\n")
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} gave exit {done.returncode}:\n{output}{done.stderr}")
    seconds, peak = usage.split()
    return Cost(float(seconds), int(peak), output)


@functools.cache
def built(example: str | None = None, profile: str = "release") -> str:
    """Builds the command, or an example, and gives the path."""
    # Naming the package would change its dependencies' features, and build them all again.
    target = ["--example", example] if example else ["--bins"]
    command = ["cargo", "build", "-q", "--profile", profile, *target, "--message-format=json"]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return str(next(path for line in lines if (path := json.loads(line).get("executable"))))


@functools.cache
def viewer(profile: str = "release") -> Path:
    """Builds the command with its viewer, and the viewer's benchmark, and gives the command's path."""
    # These are the flags of the viewer's tests, so that both share one build.
    flags = "-p walla-viewer -p walla-cli --features viewer --bins --example view_bench"
    subprocess.run(["cargo", "build", "-q", "--profile", profile, *flags.split()], cwd=ROOT, check=True)
    folder = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "debug" if profile == "dev" else profile)
    # The next plain build takes the usual name.
    return Path(shutil.copy(folder / "walla", folder / "walla-with-viewer"))


@functools.cache
def c_library(profile: str = "release") -> Path:
    subprocess.run(["cargo", "build", "-q", "--profile", profile, "--lib"], cwd=ROOT, check=True)
    return Path(built(profile=profile)).with_name("libwalla_c.dylib" if sys.platform == "darwin" else "libwalla_c.so")


@dataclass
class Shot:
    """A shot file with its overrides, and a folder to work in."""

    path: Path
    work: Path
    overrides: Sequence[str] = ()
    profile: str = "release"

    def changed(self, *overrides: str) -> "Shot":
        return replace(self, overrides=[*self.overrides, *overrides])

    def walla(self, command: str, *options: object) -> Cost:
        program, overrides = built(profile=self.profile), [f"--with={one}" for one in self.overrides]
        return run(program, command, self.path, "--work", self.work, "--json", *overrides, *options)


def written(shot: Shot, name: str, text: str) -> Shot:
    """Another shot, in the work folder of this one."""
    shot.work.mkdir(parents=True, exist_ok=True)
    (shot.work / f"{name}.toml").write_text(text, encoding="utf-8")
    return Shot(shot.work / f"{name}.toml", shot.work, profile=shot.profile)
