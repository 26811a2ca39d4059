"""Cameras and moving sets from the files that Blender writes, beside Blender's own answers, and plates."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import OpenEXR
from PIL import Image
from pxr import Usd, UsdGeom
from scipy import ndimage
from scipy.spatial import cKDTree
from test_import import DATA, Y_UP_FROM_BLENDER, dump
from usd_reference import placed, screen

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import Shot, built

BONE = DATA / "meshseq/dem_bones/Bone_Anim.abc"
SHOT = f"""
frames = [101, 124]
up = "Z"
render = {{ size = [240, 160], samples = 4 }}
cast.folk = {{ bodies = ["{DATA}/characters/quaternius_men/Suit.glb"], clips = ["stock:clips"] }}
group = [{{ name = "few", count = 3, place = {{ box = [[-1, -4, 0], [2, -3, 0]] }} }}]
"""


class CamerasAndSets(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        script = Path(__file__).with_name("blender_street.py")
        subprocess.run([sys.executable, script, cls.folder, BONE], check=True, capture_output=True)
        cls.blender = json.loads((cls.folder / "street.json").read_text())
        (cls.folder / "shot.toml").write_text(SHOT)
        cls.shot = Shot(cls.folder / "shot.toml", cls.folder / "work", profile="dev")

    def exported(self, *overrides):
        path = self.folder / f"out{len(list(self.folder.glob('out*')))}.usdc"
        self.shot.changed(*overrides).walla("export", "-o", path)
        return Usd.Stage.Open(str(path))

    def rendered(self, frame, *overrides):
        self.shot.changed("render.exr=true", *overrides).walla("render", "-o", self.folder, f"--frames={frame}-{frame}")
        png = np.array(Image.open(self.folder / f"shot.{frame:04}.png"))
        exr = OpenEXR.File(str(self.folder / f"shot.{frame:04}.exr"), separate_channels=True)
        return png, {name: channel.pixels for name, channel in exr.channels().items()}, exr.header()

    def test_an_export_has_the_camera_and_the_set_where_blender_has_them(self):
        for kind in ("abc", "usdc", "fbx"):
            files = f'set.mesh="street.{kind}"', f'camera.file="street.{kind}#hero"'
            stage = self.exported(*files)
            meshes = {it.GetName(): UsdGeom.Mesh(it) for it in stage.Traverse() if it.IsA(UsdGeom.Mesh)}
            for frame, wanted in self.blender["frames"].items():
                with self.subTest(kind=kind, frame=frame):
                    camera = stage.GetPrimAtPath("/World/Camera")
                    seen = [screen(camera, mark, int(frame)) for mark in self.blender["marks"]]
                    np.testing.assert_allclose(seen, wanted["screen"], atol=1e-4)
                    for name, points in wanted["points"].items():
                        world = meshes[name].ComputeLocalToWorldTransform(int(frame))
                        found = placed(meshes[name].GetPointsAttr().Get(int(frame)), world)
                        np.testing.assert_allclose(found, points, atol=1e-4, err_msg=name)
            self.assertEqual(meshes["bus"].GetPrim().GetParent(), meshes["sign"].GetPrim().GetParent())

    def test_a_render_shows_points_where_blender_does_with_overscan_around_them(self):
        lines = ["mtllib marks.mtl", "usemtl glow"]
        for mark in self.blender["marks"]:
            lines += [f"v {x} {y} {z}" for x, y, z in np.array(mark) + 0.1 * np.vstack([np.eye(3), -np.eye(3)])]
            lines += [f"f {a} {b} {c}" for a in (-6, -3) for b in (-5, -2) for c in (-4, -1)]
        (self.folder / "marks.obj").write_text("\n".join(lines))
        (self.folder / "marks.mtl").write_text("newmtl glow\nKd 0 0 0\nKe 100 0 0")
        keys = 'prop=[{mesh="marks.obj", role="scenery"}]', 'camera.file="street.abc#hero"', "camera.overscan=0.1"
        png, channels, header = self.rendered(106, *keys, "render.shutter=0")
        self.assertEqual(png.shape, (160, 240, 3))
        self.assertEqual(
            np.array([header["dataWindow"], header["displayWindow"]]).tolist(),
            [[[-12, -8], [251, 167]], [[0, 0], [239, 159]]],
        )
        glow = np.maximum(channels["R"] - 5, 0)
        labels, count = ndimage.label(glow)
        middles = ndimage.center_of_mass(glow, labels, range(1, count + 1))
        wanted = np.array(self.blender["frames"]["106"]["screen"]) * [240, 160]
        self.assertLess(cKDTree(np.flip(middles, 1) + 0.5 - [12, 8]).query(wanted)[0].max(), 0.25)

    def test_a_plate_is_unchanged_but_for_the_crowd_and_its_shadows(self):
        plate = np.random.default_rng(1).integers(60, 256, (160, 240, 3), np.uint8)
        Image.fromarray(plate).save(self.folder / "plate.0006.png")
        keys = 'set.mesh="street.abc"', 'camera.file="street.abc#hero"', 'camera.plate="plate.####.png"'
        png, channels, _ = self.rendered(106, *keys, "camera.plate_offset=100")
        is_bare, is_shaded = channels["crowd.A"] == 0, channels["shadow.G"] < 0.7
        is_far = ndimage.distance_transform_edt(is_bare & ~is_shaded) > 25
        self.assertTrue(0.01 < np.mean(channels["crowd.A"] > 0.99) < 0.1 and np.mean(is_far) > 0.4)
        self.assertGreater(np.sum(is_bare & is_shaded), 50)
        self.assertTrue(np.all(png[is_bare & is_shaded] < plate[is_bare & is_shaded]))
        self.assertLessEqual(np.abs(png.astype(int) - plate)[is_far].max(), 2)
        np.testing.assert_array_equal(png[:25], plate[:25])

    def test_people_keep_out_of_what_moves_in_a_set(self):
        standing = 'group=[{name="few", count=8, place={box=[[-1.5, 3, 0], [0.5, 4.5, 0]]}}]'
        inside = []
        for role in ("scenery", "hazards"):
            stage = self.exported(
                'set.mesh="street.abc"', f'set.{role}=["bus"]', "set.frame_offset=48", "frames=[101, 173]", standing
            )
            cache = UsdGeom.XformCache(172)
            roots = [
                cache.GetLocalToWorldTransform(it).ExtractTranslation()
                for it in stage.Traverse()
                if it.GetName().startswith("few_")
            ]
            corners = np.array(self.blender["frames"]["124"]["points"]["bus"])[:, :2]
            sides = np.linalg.solve((corners[[4, 2]] - corners[0]).T, (np.array(roots)[:, :2] - corners[0]).T)
            inside.append(np.sum(np.all((sides > 0) & (sides < 1), axis=0)))
        self.assertTrue(inside[0] >= 3 and inside[1] == 0, inside)

    def test_alembic_keeps_face_sets_uvs_and_subdivision(self):
        meshes = {mesh["name"]: mesh for mesh in dump("set", self.folder / "smooth.abc")["meshes"]}
        self.assertEqual([piece["triangles"]["end"] for piece in meshes["floor"]["pieces"]], [6, 8])
        floor = np.array(meshes["floor"]["positions"]) @ Y_UP_FROM_BLENDER.T
        np.testing.assert_allclose(meshes["floor"]["uvs"], floor[:, :2] / 40 + 0.5, atol=1e-5)
        np.testing.assert_allclose(meshes["floor"]["normals"], [[0, 1, 0]] * 9, atol=1e-5)
        self.assertEqual(meshes["flag"]["polygons"]["subdivision"]["scheme"], "catmullClark")

    def test_a_sequence_from_maya_is_as_blender_reads_it(self):
        sequence, wanted = dump("sequence", BONE), json.loads((self.folder / "bone.json").read_text())
        self.assertEqual((sequence["first_frame"], len(sequence["samples"]), sequence["rate"]), (1, 400, 24))
        np.testing.assert_allclose(np.array(sequence["samples"][136]) @ Y_UP_FROM_BLENDER.T, wanted, atol=1e-5)

    def test_changing_topology_is_refused(self):
        command = [built(profile="dev"), "inspect", self.folder / "remeshed.abc"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"(?s)other points or faces at frame 1\d\d.*remeshed.abc, /flag")
