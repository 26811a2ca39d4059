"""Has OpenUSD and the shared judge look at edits, props, stairs and a large terrain. Needs ../shared and scipy."""

import json
import struct
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
sys.path.insert(0, str(ROOT / "benches"))

from judging import assert_judged
from programs import Shot

FOLK = f"include = [{json.dumps(str(SHARED / 'shots/folk.toml'))}]"


def write_heights(path, heights):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + row.tobytes() for row in np.round(heights * 65535).astype(">u2"))
    header = struct.pack(">IIBBBBB", heights.shape[1], heights.shape[0], 16, 0, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def agents(stage):
    return {prim.GetName(): prim for prim in stage.GetPrimAtPath("/World/Crowd").GetChildren()}


def place(prim, frame):
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(frame).ExtractTranslation())


def curves(agent):
    animation = next(UsdSkel.Animation(prim) for prim in agent.GetChildren() if prim.IsA(UsdSkel.Animation))
    attributes = [animation.GetRotationsAttr(), animation.GetTranslationsAttr()]
    attributes += [agent.GetAttribute(f"xformOp:{name}") for name in ("translate", "orient")]
    return [attribute.Get(frame) for attribute in attributes for frame in range(1001, 1241)]


class Ground(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def exported(self, name, text=None):
        path = SHARED / f"shots/{name}.toml" if text is None else self.work / f"{name}.toml"
        if text is not None:
            path.write_text(text)
        usd = self.work / f"{name}.usdc"
        made = json.loads(Shot(path, self.work, profile="dev").walla("export", "-o", usd).output)
        self.assertEqual([it for it in made["warnings"] if it["file"].endswith(".toml")], [])
        return usd, Usd.Stage.Open(str(usd))

    def assert_judged(self, usd, floor, *wants):
        assert_judged(self, usd, "--set", floor, "--want", *wants)

    def test_the_retake_changes_only_the_agents_that_it_names(self):
        (_, approved), (usd, retake) = self.exported("plaza"), self.exported("retake")
        before, after = agents(approved), agents(retake)
        self.assertEqual(before.keys() - after.keys(), {"east_3"})
        changed = {name for name in after if curves(before[name]) != curves(after[name])}
        self.assertEqual(changed, {"bystanders_0", "bystanders_1", "bystanders_2", "north_5"})
        self.assert_judged(usd, SHARED / "data/sets/plaza.obj", "natural", "agents==299")

    def test_the_stairs_and_the_ramp_of_the_recast_set_are_walked(self):
        # At this scale its risers are 0.22 to 0.25 m. In metres they would be chest high.
        source, scale = SHARED / "data/sets/recast/nav_test.obj", 0.17
        words = [line.split() for line in source.read_text().splitlines()]
        lines = [["v", *(str(float(x) * scale) for x in it[1:4])] if it[:1] == ["v"] else it for it in words]
        (self.work / "in_metres.obj").write_text("\n".join(" ".join(line) for line in lines))
        ways = {"up": ([-17, -2.4, 27], [-10, 7.9, 3.5]), "down": ([0, 15.2, 11], [-22, -2.4, -3])}
        text = f"frames = [1, 400]\n{FOLK}\n[set]\nmesh = {json.dumps(str(source))}\nunits = {scale}\nup = 'Y'\n"
        for name, ends in ways.items():
            start, goal = (np.array(ends) * scale).tolist()
            text += f"[[group]]\nname = '{name}'\nplace = {{ box = {[start, start]} }}\ncue = [{{ go_to = {goal} }}]\n"
        usd, stage = self.exported("nav_test", text)
        for name, (_, goal) in ways.items():
            self.assertLess(np.linalg.norm(place(agents(stage)[f"{name}_0"], 400) - np.array(goal) * scale), 0.6)
        self.assert_judged(usd, self.work / "in_metres.obj", "natural", "jolt<=16", "flick<=110", "hover<=5")

    def test_a_door_is_found_on_a_kilometre_of_terrain(self):
        x, z = np.meshgrid(*[np.linspace(-500, 500, 1025)] * 2)
        hills = np.sin(x / 45) * np.cos(z / 60) * np.clip(np.hypot(x - 400, z - 400) / 60 - 0.5, 0, 1)
        write_heights(self.work / "hills.png", 0.5 + 0.5 * hills)
        corners = [(395, 400.45), (395, 405), (405, 405), (405, 395), (395, 395), (395, 399.55)]
        walls = [f"v {x} {y} {z}" for x, z in corners for y in (-1, 3)]
        walls += [f"f {at} {at + 1} {at + 3} {at + 2}" for at in range(1, 11, 2)]
        (self.work / "yard.obj").write_text("\n".join(walls))
        text = f"""frames = [1, 600]
            {FOLK}
            [set]
            mesh = "yard.obj"
            terrain = {{ image = "hills.png", size = [1000, 1000], heights = [-12, 12] }}
            [[group]]
            name = "in"
            count = 3
            place = {{ box = [[384, 0, 395], [388, 0, 405]] }}
            cue = [{{ go_to = [401, 0, 400], within = 2 }}]
            [[group]]
            name = "far"
            count = 3
            place = {{ box = [[-480, 0, -480], [-470, 0, -470]] }}
            cue = [{{ go_to = [401, 0, 400], within = 2 }}]"""
        _, stage = self.exported("kilometre", text)
        for name, agent in agents(stage).items():
            start, (x, y, z) = place(agent, 1), place(agent, 600)
            if name.startswith("in"):
                self.assertLess(np.hypot(x - 401, z - 400), 2.6)
            else:
                self.assertGreater(min(x - start[0], z - start[2]), 12)
                self.assertAlmostEqual(y, 12 * np.sin(x / 45) * np.cos(z / 60), delta=0.08)

    def test_a_prop_and_attributes_arrive_in_the_shots_own_space(self):
        text = """frames = [1, 11]
            units = "cm"
            up = "Z"
            [cast.town]
            bodies = ["stock:people#ada"]
            clips = ["stock:clips#idle"]
            [[prop]]
            mesh = "stock:truck"
            position = { keys = [[1, [0, 2000, 0]], [11, [1000, 2000, 0]]] }
            [[group]]
            attributes = { side = "home", age = 40 }"""
        _, stage = self.exported("truck", text)
        prop = stage.GetPrimAtPath("/World/Props/prop")
        box = UsdGeom.BBoxCache(6, ["default"]).ComputeWorldBound(prop).ComputeAlignedRange()
        np.testing.assert_allclose([box.GetMin(), box.GetMax()], [[150, 1875, 0], [850, 2125, 320]], atol=2)
        primvars = UsdGeom.PrimvarsAPI(agents(stage)["group_0"])
        self.assertEqual([primvars.GetPrimvar(name).Get() for name in ("side", "age")], ["home", 40])


if __name__ == "__main__":
    unittest.main()
