"""Holds the manual to the product: its links, its shot files and its commands. Needs bpy, OpenTimelineIO and ../shared."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest

import numpy as np
import opentimelineio as otio
from manual import (
    PAGES,
    ROOT,
    SMALL,
    anchors,
    for_each,
    new_folder,
    prose,
    share_prepared,
    snippets,
    started,
    steps,
    walla,
)
from PIL import Image

TUTORIAL = ROOT / "docs/tutorial.md"

# These wait for a window, a peer or a scheduler, or name a recording that nothing here can make. Other modules run their like.
ONLY_PARSED = re.compile(r"walla (view|serve|stream|record|farm) | --server | face\.c3d|\.take ")

# A snippet may name files, and parts of the shot that its page leaves out.
LEFT_OUT = re.compile(
    r"there is no file|no file matches|^no [a-z ]+ is called|no `bodies`|which `cast`|needs its `position`|needs a group"
)

# What stands in for the reader's own files.
SHOT = """
frames = [1100, 1110]
cast.folk = { bodies = ["stock:people#ada"], clips = ["stock:clips#walk", "stock:clips#idle"] }
group = [{ name = "east", count = 13, cue = [{ go_along = [1, 0, 0] }] }, { name = "west" }]
render = { size = [64, 36], samples = 1 }
"""
FLOOR = """#usda 1.0
(metersPerUnit = 1)
def Mesh "floor" {
    point3f[] points = [(-9, 0, -9), (-9, 0, 9), (9, 0, 9), (9, 0, -9)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
}
"""
CUT = "TITLE: Short\n001  start    V     C        10:02:01:00 10:02:01:04 01:00:00:00 01:00:00:04\n"
PUBLIC = {
    "characters/khronos/Fox.glb": ["fox.glb"],
    "characters/kaykit/Knight.glb": ["knight.glb"],
    "characters/townsfolk/man.glb": ["man.glb", "bob.glb", "people/man.glb"],
    "characters/quaternius_women/Casual.glb": ["ann.glb", "elf.glb"],
    "fbx/proanimationbank/arnaud.fbx": ["child.fbx"],
    "meshseq/dem_bones/Bone_Anim.abc": ["cape.abc", "poses.abc", "creature.abc"],
    "meshseq/dem_bones/Bone_All.fbx": ["joints.fbx"],
    "mocap/cmu/locomotion/16_15.bvh": ["mocap/walk.bvh"],
    "sets/plaza.obj": ["plaza.obj"],
}

# Blender's module has no command line. This does what the tutorial's does, to a small picture.
BLENDER = """
import runpy, sys, bpy
runpy.run_path(sys.argv[1])
scene = bpy.context.scene
scene.frame_start = scene.frame_end = int(sys.argv[2])
scene.render.resolution_x, scene.render.resolution_y, scene.cycles.samples, scene.cycles.use_denoising = 64, 36, 8, False
bpy.ops.render.render(animation=True)
"""


@functools.cache
def help_of(*command):
    return started(ROOT, *command, "--help").stdout


def commands():
    return set(re.findall(r"^  ([a-z]+) ", help_of().split("Options")[0], re.MULTILINE)) - {"help"}


def flags(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


@functools.cache
def studio():
    """A folder with the files that the pages' commands name."""
    folder = share_prepared(new_folder())
    texts = {"shot.toml": SHOT, "plaza.toml": SHOT, "kitchen.usd": FLOOR, "cut.edl": CUT}
    texts |= {f"sh0{number}0.toml": SHOT + "camera.stereo = {}" for number in (1, 2, 3)}
    for name, text in texts.items():
        (folder / name).write_text(text)
    walla(folder, "new", "stage", "--example", "stage")
    walla(folder, "sim", "shot.toml", "-o", "crowd.walla")
    walla(folder, "export", "crowd.walla", "--agents", "east_0", "--frames", "1100-1103", "-o", "walk.bvh")
    walla(folder, "render", "shot.toml", "--frames", 1100, "-o", "keys")
    otio.adapters.write_to_file(otio.adapters.read_from_file(str(folder / "cut.edl")), str(folder / "cut.otio"))
    copies = {ROOT.parent / "shared/data" / file: names for file, names in PUBLIC.items()}
    copies[folder / "walk.bvh"] = ["ann.bvh", "bob.bvh", "sword.bvh"]
    copies[folder / "stage/takes/start.c3d"] = ["fight.c3d", "rom.c3d", "climb.c3d", "takes/start.c3d"]
    copies[folder / "stage/takes/start.c3d.tc"] = ["takes/start.c3d.tc"]
    for file, names in copies.items():
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, folder / name)
    (folder / "posed.glb").symlink_to("extra.glb")
    return folder


def smaller(words):
    """The options that make a command quick."""
    more = {"run": [SMALL, "--frames=60"], "demo": [SMALL, "--frames=60"], "render": [SMALL]}.get(words[1], [])
    more += ["--agents=east_0"] * ("--sheet" in words)
    return more + ["--draft"] * bool({"--preview", "--sheet"} & set(words) and "--draft" not in words)


def follow(page, folder):
    """Writes a page's files and runs its commands, and gives what each of Walla's reported."""
    reports = []
    for step in steps(page):
        if isinstance(step, tuple):
            (folder / step[0]).unlink(missing_ok=True)
            (folder / step[0]).write_text(step[1])
        elif step[0] == "blender":
            assert [step[1], *step[2::2]] == ["--background", "--python", "--render-frame"], step
            subprocess.run([sys.executable, "-c", BLENDER, *step[3::2]], cwd=folder, capture_output=True, check=True)
        elif not ONLY_PARSED.search(shlex.join(step)):
            reports.append(walla(folder, *step[1:], *smaller(step)))
            if step[1] in ("new", "demo"):
                assert (folder / reports[-1]["shot"]).is_file()
            if "-o" in step:
                assert any(folder.glob(step[step.index("-o") + 1].rstrip("/") + "*")), step
    return reports


class Text(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        shown = set()
        for page in [*PAGES, ROOT / "ARCHITECTURE.md"]:
            for link in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"]+)', prose(page)):
                name, _, anchor = link.partition("#")
                shown.add(file := (page.parent / name).resolve() if name else page)
                with self.subTest(page=page.name, link=link):
                    self.assertTrue(file.exists())
                    self.assertTrue(not anchor or anchor in anchors(file))
        self.assertEqual(set(ROOT.glob("docs/images/*")) - shown, set())

    def test_the_readme_lists_every_page(self):
        self.assertEqual([page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])], [])

    def test_the_shot_reader_takes_every_snippet(self):
        def faults(text):
            (folder / "part.toml").write_text(re.sub(r"(?m)^include = .*", "", text))
            errors = json.loads(started(folder, "inspect", "part.toml", "--json").stdout)["errors"]
            return [error["cause"] for error in errors if not LEFT_OUT.search(error["cause"])]

        folder, texts = new_folder(), [text for page in PAGES for text in snippets(page, "toml")]
        self.assertTrue(len(texts) > 70 and faults("[snow]\ndensty = 1") and faults("[snow]\ndensity = -1"))
        for text in (own for own in texts if not own.startswith("# markers.toml")):
            with self.subTest(text):
                self.assertEqual(faults(text), [])


class Commands(unittest.TestCase):
    def test_their_page_has_all_that_help_has(self):
        own, shared = prose(ROOT / "docs/commands.md").split("\n## ")[:2]
        self.assertEqual(set(re.findall(r"`walla ([a-z]+) ", own)), commands())
        listed = flags(" ".join(re.findall(r"^\| `(.*?)`", shared, re.MULTILINE)))
        self.assertEqual(listed, flags(help_of().split("Options of every command:")[1]))

    def test_each_that_a_sentence_names_has_those_options(self):
        known = flags(" ".join(map(help_of, commands())))
        for page in PAGES:
            for quoted in re.findall(r"`((?:walla |--)[a-z][^`]*)`", prose(page)):
                with self.subTest(page=page.name, quoted=quoted):
                    if quoted.startswith("walla "):
                        self.assertIn(command := quoted.split()[1], commands())
                        self.assertLessEqual(flags(quoted), flags(help_of(command)))
                    else:
                        self.assertLessEqual(flags(quoted), known | {"--features", "--profile"})

    def test_bash_completes_commands_and_options(self):
        script = started(ROOT, "completions", "bash").stdout
        for typed, wanted in [("walla prom", "promote"), ("walla export --cu", "--cull")]:
            *_, before, last = words = typed.split()
            ask = f"COMP_WORDS=({typed}); COMP_CWORD={len(words) - 1}; _walla walla {last} {before}; echo ${{COMPREPLY[*]}}"
            done = subprocess.run(["bash"], input=f"{script}\n{ask}", capture_output=True, text=True, check=True)
            self.assertEqual(done.stdout.strip(), wanted)

    def test_those_that_cannot_run_here_get_past_the_parser(self):
        lines = [shlex.join(step) for page in PAGES for step in steps(page) if isinstance(step, list)]
        # With no inputs, and an output that is taken, each ends as bad input. Bad usage would be 2.
        (folder := new_folder()).joinpath("take.bvh").touch()
        self.assertTrue(lines := [line for line in lines if ONLY_PARSED.search(line)])
        for line in lines:
            with self.subTest(line):
                done = started(folder, *shlex.split(re.sub(r"0\.0\.0\.0|(?<=//)host", "127.0.0.1", line))[1:])
                self.assertEqual(done.returncode, 1, done.stderr)

    def test_the_rest_run_on_files_that_stand_in(self):
        def follow_in_a_copy(page):
            folder = new_folder()
            shutil.copytree(files, folder, True, shutil.ignore_patterns("out"), os.link, dirs_exist_ok=True)
            for shots in (".", "street", "walla-demo"):
                share_prepared(folder / shots)
            follow(page, folder)

        files = studio()
        for_each(self, follow_in_a_copy, [page for page in PAGES if page != TUTORIAL and steps(page)])


class Tutorial(unittest.TestCase):
    def test_it_can_be_followed_to_both_final_frames(self):
        folder = share_prepared(new_folder())
        self.assertEqual([report["warnings"] for report in follow(TUTORIAL, folder) if report["warnings"]], [])
        self.assertIn('"south_10"', (folder / "out/who.selections.json").read_text())
        for made in ("out/shot.mp4", "out/shot.usdc", "out/shot.check.html", "final/winter.0060.exr"):
            self.assertGreater((folder / made).stat().st_size, 500)
        names = "out/frames/shot.0060.png", "final/winter.0060.png", "cycles.0060.png"
        summer, winter, cycles = (np.asarray(Image.open(folder / name).convert("L"), float) for name in names)
        self.assertGreater(winter[-6:].mean(), summer[-6:].mean() + 20)
        self.assertGreater(np.corrcoef(winter.ravel(), cycles.ravel())[0, 1], 0.7)
