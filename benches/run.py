"""Measures Walla beside its peers, each in the same run, in CPU time. It exits with 1 if a target is missed.

    pip install -r benches/requirements.txt
    python benches/run.py [sim] [scale] [skin] [rays] [looks] [export] [serve] [view] [capture] [bake] [dynamics]
                          [paint] [finals] [effects] [render]

With no name it runs them all. Cycles, the peer of `render`, needs 18 GB for 1,000 agents.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import baking
import capture
import dynamics
import effects
import exporting
import finals
import looks
import painting
import rays
import rendering
import scale
import serving
import simulation
import skinning
import viewing
from programs import ROOT, Figure, Shot

BENCHMARKS: dict[str, Callable[[Shot, argparse.Namespace], Iterable[Figure]]] = {
    "sim": lambda shot, _: simulation.measure(shot),
    "scale": lambda shot, _: scale.measure(shot),
    "skin": lambda shot, _: skinning.measure(shot),
    "rays": lambda shot, _: rays.measure(shot),
    "looks": lambda shot, _: looks.measure(shot),
    "export": lambda shot, _: exporting.measure(shot),
    "serve": lambda shot, _: serving.measure(shot),
    "view": lambda shot, options: viewing.measure(replace(shot, profile=options.profile)),
    "capture": lambda shot, options: capture.measure(replace(shot, profile=options.profile)),
    "bake": lambda shot, options: baking.measure(replace(shot, profile=options.profile)),
    "dynamics": lambda shot, options: dynamics.measure(replace(shot, profile=options.profile)),
    "paint": lambda shot, options: painting.measure(replace(shot, profile=options.profile)),
    "finals": lambda shot, options: finals.measure(replace(shot, profile=options.profile)),
    "effects": lambda shot, options: effects.measure(replace(shot, profile=options.profile)),
    "render": lambda shot, options: rendering.measure(shot, options.agents),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--shot", type=Path, default=ROOT.parent / "shared/shots/crossing.toml", help="crossing.toml")
    parser.add_argument("--agents", type=int, default=1000, help="how many `render` renders [1000]")
    parser.add_argument("--with", dest="overrides", action="append", default=[], metavar="KEY=VALUE", help="as walla's")
    parser.add_argument("--profile", default="release", help="from `view` to `effects`: dev shares the tests' build")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder in which to keep caches and frames")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(BENCHMARKS)}")
    if not options.shot.is_file():
        parser.error(f"{options.shot} is missing")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists, and what is up to date in it would not be timed")
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        shot = Shot(options.shot, (options.keep or Path(scratch)).resolve(), options.overrides)
        for name in dict.fromkeys(options.names or BENCHMARKS):
            for figure in BENCHMARKS[name](shot, options):
                print(figure, flush=True)
                all_met &= figure.is_met()
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
