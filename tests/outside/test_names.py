"""A shot whose every name is hostile. Each reader finds those names as text, and nothing is written outside the folders."""

import json
import os
import re
import shutil
import struct
import sys
import unittest
from html.parser import HTMLParser
from xml.etree import ElementTree

from hosting import wheel
from pxr import Usd, UsdGeom
from test_passes import Exr
from test_usd import ROOT, Case, built, run

# It would close a string, an asset path and a tag, run in a shell, steer a terminal, and climb out of a folder.
TEXT = "../../\"'@@@ <u>&$(touch RAN)`touch RAN`{{x}}%j\\\x1b[2J\n群"
SHOT_NAME = "-o $(touch RAN) '\"<u>&@{{x}}%j"
SHOT = """
frames = [1, 2]
camera = { position = [0, 1.5, 6], look_at = [0, 1, 0], stereo = {} }
render = { size = [64, 36], samples = 1, passes = ["cryptomatte"] }
cast.CAST = { bodies = ["body.glb"], clips = ["stock:clips#idle"], actions = { CLIP = "stock:clips#wave" } }
prop = [{ name = PROP, mesh = "stock:lance", position = [1, 0, 0], role = "scenery" }]
edit = [{ agents = [AGENT], asset = true }]

[[group]]
name = GROUP
count = 2
attributes = { side = WORD }
place = { box = [[-1, 0, 0], [0.5, 0, 1]] }
cue = [{ play = CLIP }]
"""
NAMES = {kind: f"{TEXT}{kind.lower()}" for kind in ("CAST", "CLIP", "PROP", "GROUP", "WORD")}
NAMES["AGENT"] = NAMES["GROUP"] + "_1"

IN_BLENDER = """
import bpy, json, sys
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
settings = bpy.context.scene.walla
settings.path = sys.argv[2]
bpy.ops.walla.load()
settings.agent = sys.argv[3]
bpy.ops.walla.promote()
bpy.ops.walla.send_back()
print(json.dumps(settings.path))
"""


def with_hostile_names(glb):
    """A body whose meshes, materials and last joint are renamed."""
    length = struct.unpack_from("<I", glb, 12)[0]
    document = json.loads(glb[20 : 20 + length])
    things = [node for node in document["nodes"] if "mesh" in node] + document["meshes"] + document["materials"]
    for at, thing in enumerate([*things, document["nodes"][document["skins"][0]["joints"][-1]]]):
        thing["name"] = TEXT.replace("\n", "") + str(at)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    rest = struct.pack("<I", len(text)) + b"JSON" + text + glb[20 + length :]
    return glb[:8] + struct.pack("<I", 12 + len(rest)) + rest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Names(Case):
    @classmethod
    def setUpClass(cls):
        cls.top = cls.folder()
        # Deep enough that a name which climbs would land where it is looked for.
        cls.given, cls.out = cls.top / "a/b/c/given", cls.top / "a/b/c/out"
        cls.given.mkdir(parents=True)
        body = (ROOT / "tests/format-1/pack/files/person.glb").read_bytes()
        (cls.given / "body.glb").write_bytes(with_hostile_names(body))
        cls.shot = cls.given / f"{SHOT_NAME}.toml"
        cls.shot.write_text(re.sub("|".join(NAMES), lambda kind: json.dumps(NAMES[kind[0]]), SHOT))

    def walla(self, command, *options):
        words = built(profile="dev"), command, self.shot, "--work", self.out, *options
        return run("sh", "-c", 'cd "$0" && exec "$@" 2>&1', self.given, *words).output

    def tearDown(self):
        outside = {path for path in self.top.rglob("*") if path.is_file() and self.out not in path.parents}
        self.assertEqual(outside, {self.shot, self.given / "body.glb"})
        self.assertEqual(list(self.top.rglob("RAN")), [])

    def test_usd_has_them_as_display_names_and_values(self):
        for ending in "usda", "usdc":
            self.walla("export", "-o", self.out / f"crowd.{ending}")
            stage = Usd.Stage.Open(str(self.out / f"crowd.{ending}"))
            self.assert_valid(stage)
            (agent,), (prop,) = (stage.GetPrimAtPath(f"/World/{own}").GetChildren() for own in ("Crowd", "Props"))
            self.assertEqual([agent.GetDisplayName(), prop.GetDisplayName()], [NAMES["GROUP"] + "_0", NAMES["PROP"]])
            self.assertEqual(UsdGeom.PrimvarsAPI(agent).GetPrimvar("side").Get(), NAMES["WORD"])
            (asset,) = self.out.glob(f"crowd.*.{ending}")
            self.assert_valid(Usd.Stage.Open(str(asset)))
        self.walla("export", "--procedural", "-o", self.out / "procedural.usda")
        self.assertEqual(Usd.Stage.Open(str(self.out / "procedural.usda")).GetCompositionErrors(), [])

    def test_an_exr_has_them_in_its_manifests(self):
        self.walla("render", "-o", self.out, "--frames", "1")
        header = Exr.read(self.out / f"{SHOT_NAME}.0001.exr").header
        names = {name for key, own in header.items() if key.endswith("/manifest") for name in json.loads(own)}
        self.assertLessEqual({NAMES["AGENT"], NAMES["GROUP"], NAMES["PROP"]}, names)

    def test_reports_and_charts_show_them_and_a_terminal_is_sent_no_codes(self):
        said = self.walla("check") + self.walla("check", self.shot) + self.walla("clips", "--draft")
        self.assertIn("\\u{1b}[2J", said)
        self.assertNotIn("\x1b", said)
        for page in (Page(self.out / f"{SHOT_NAME}.{kind}.html") for kind in ("check", "depth")):
            self.assertEqual(page.tags & {"u", "script"}, set())
            self.assertIn(SHOT_NAME, page.text)
        (chart,) = self.out.glob("clips/*.svg")
        self.assertIn("<u>&$(touch RAN)", "".join(ElementTree.parse(chart).getroot().itertext()))

    def test_a_farms_scripts_have_none_of_them(self):
        os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
        for scheduler in "local", "openjd":
            report = self.walla("farm", "-o", self.out / scheduler, "--scheduler", scheduler, "--wait", "--json")
            self.assertTrue(json.loads(report)["done"], report)
        self.assertNotIn("RAN", (self.out / "openjd/farm/1/template.json").read_text())

    def test_blender_promotes_one_and_sends_it_back(self):
        work = self.out / "blender"
        shutil.copytree(self.given, work)
        run(sys.executable, ROOT / "integrations/blender/build.py", wheel(), "-o", work / "walla.zip")
        words = work / "walla.zip", work / self.shot.name, NAMES["AGENT"]
        said = run("env", f"BLENDER_USER_RESOURCES={work}/blender", sys.executable, "-c", IN_BLENDER, *words).output
        self.assertIn(json.dumps(str(work / f"{SHOT_NAME}.blender.toml")), said)
        self.assertEqual(len(list(work.glob("*.blender.%2E%2E%2F*.glb"))), 1)


if __name__ == "__main__":
    unittest.main()
