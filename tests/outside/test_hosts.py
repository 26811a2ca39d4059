"""The C library, the server and the Python package, each beside OpenUSD's skinning of the same crowd."""

import json
import os
import subprocess
import sys
import threading
import time
import unittest
import urllib.request

import numpy as np
from hosting import CENTIMETRES, imported, package, wheel
from programs import c_library
from pxr import UsdGeom
from scipy.spatial import cKDTree
from serving import arrays, served
from test_usd import ROOT, SHARED, Case, Shot, built, moved, roots, run, skinned


class Hosts(Case):
    @classmethod
    def setUpClass(cls):
        cls.walla, cls.work = imported(), cls.folder()
        (cls.work / "passing.toml").write_text(CENTIMETRES)
        cls.shot = Shot(cls.work / "passing.toml", cls.work / "out", profile="dev")
        cls.cache = json.loads(cls.shot.walla("sim").output)["cache"]
        cls.crowd = cls.walla.open(cls.cache)

    def test_python_has_the_points_of_openusd_in_metres_with_y_up(self):
        crowd, stage = self.crowd, self.exported(self.shot, "all.usdc")
        self.assertEqual((crowd.agents, crowd.frames, crowd.fps), (list(roots(stage)), range(1, 49), 24))
        for name in "near_2", "far_5":
            root = roots(stage)[name]
            wanted = moved(np.concatenate(skinned(root, 30)), UsdGeom.XformCache(30).GetLocalToWorldTransform(root))
            own, mesh = crowd.deform(name, 30), crowd.mesh(name)
            seen = own.points[np.unique(mesh.triangles)]
            self.assertLess(cKDTree(wanted[:, [0, 2, 1]] * [0.01, 0.01, -0.01]).query(seen)[0].max(), 1e-4)
            self.assertLess(cKDTree(wanted).query(moved(seen, crowd.shot_from_world.T))[0].max(), 0.01)
            np.testing.assert_allclose(np.linalg.norm(own.normals, axis=1), 1, atol=1e-3)
            a, b, c = own.points[mesh.triangles.T]
            self.assertGreater(np.mean((np.cross(b - a, c - a) * own.normals[mesh.triangles[:, 0]]).sum(1) > 0), 0.9)
            (low, high), pose = crowd.bounds(30, ids=[name])[0], crowd.pose(name, 30)
            self.assertTrue((low <= own.points).all() and (own.points <= high).all())
            self.assertLess(cKDTree(own.points).query(pose.world_from_joint[1:, :3, 3])[0].mean(), 0.05)
            self.assertEqual(crowd.look(name).primvars["agent:id"], name)

    def test_c_has_the_same_points_from_eight_threads_and_refuses_bad_arguments(self):
        program, library = self.work / "deform", c_library("dev").parent
        flags = "-std=c99", "-Wall", "-Wextra", "-Werror", "-pthread", "-I", ROOT / "crates/capi/include"
        linked = "-L", library, "-lwalla_c", f"-Wl,-rpath,{library}"
        run("cc", *flags, ROOT / "tests/outside/deform.c", *linked, "-o", program)
        for level in 0, 3:
            body, triangles = run(program, self.cache, "near_2", 30.25, level, self.work / "points").output.split()
            points = np.fromfile(self.work / "points").reshape(-1, 3)
            np.testing.assert_allclose(points, self.crowd.deform("near_2", 30.25, level).points, atol=1e-5)
            wanted = self.crowd.look("near_2").primvars["look:body"], len(self.crowd.mesh("near_2", level).triangles)
            self.assertEqual((body, int(triangles)), wanted)

    def test_the_server_is_read_as_its_page_says(self):
        with served(built(profile="dev"), self.cache) as (url, _):

            def ask(route, **question):
                body = json.dumps(question).encode() if question else None
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return opener.open(f"{url}/v1/{route}", body).read()

            self.assertEqual(json.loads(ask("crowd"))["bodies"], self.crowd.bodies)
            found = list(arrays(ask("deform", agents=self.crowd.agents, frames=[7, 7.5], level=1, look=True)))
            places, points = ([own for name, own in found if name == key] for key in ("world_from_agent", "points"))
            for at, (place, own) in enumerate(zip(places, points, strict=True)):
                wanted = self.crowd.deform(self.crowd.agents[at // 2], 7 + at % 2 / 2, 1).points
                np.testing.assert_allclose(moved(own.reshape(-1, 3), place.reshape(4, 4)), wanted, atol=2e-5)
            (look,), shown, first = json.loads(ask("looks", agents=["near_0"])), [], 0
            for part, bits in zip(look["parts"], (own for name, own in found if name == "hidden"), strict=False):
                topology = dict(arrays(ask(f"topology/{look['body']}/{part}/1")))
                triangles = topology["triangles"].reshape(-1, 3)
                is_hidden = np.unpackbits(np.r_[bits, np.zeros(len(triangles), "u1")], bitorder="little")
                shown.append(triangles[is_hidden[: len(triangles)] == 0] + first)
                first += len(topology["source_vertices"])
            np.testing.assert_array_equal(np.concatenate(shown), self.crowd.mesh("near_0", 1).triangles)
            pose = dict(arrays(ask("pose", agents=[3], frames=[9])))["agent_from_joint"].reshape(-1, 4, 4)
            np.testing.assert_array_equal(pose.transpose(0, 2, 1), self.crowd.pose("near_3", 9).agent_from_joint)

    def built_shot(self, name, **options):
        table = {
            "frames": [1, 96],
            "cast": {"folk": {"bodies": ["stock:people#ben"], "clips": ["stock:clips"]}},
            "group": [{"name": 'a "b"', "count": 8, "place": {"disc": np.zeros(3), "radius": 3}}],
        }
        return self.walla.Shot.build(self.work / f"{name}.toml", table, **options)

    def test_a_built_shot_is_steered_by_arrays_once(self):
        frames = []

        def outward(step):
            frames.append(step.frame)
            return 1.3 * step.positions / np.linalg.norm(step.positions, axis=1, keepdims=True)

        shot = self.built_shot("steered", steer=outward)
        crowd = shot.simulate()
        shot.export(self.work / "steered.usdc", 96)
        self.assertEqual(frames[:48], list(range(1, 97, 2)))
        self.assertEqual(len(set(frames)), len(frames))
        first, last = (np.linalg.norm(crowd.bounds(frame).mean(1)[:, ::2], axis=1) for frame in (1, 96))
        self.assertTrue((last - first > 2.5).all(), last - first)

    def test_faults_are_exceptions_and_a_users_shot_is_kept(self):
        walla = self.walla
        for words, work in {
            "missing.walla": lambda: walla.open(self.work / "missing.walla"),
            "has 6 agents": lambda: self.crowd.deform("near_6", 1),
            "not a frame": lambda: self.crowd.pose("near_0", float("nan")),
            "level of detail 5": lambda: self.crowd.deform("near_0", 1, 5),
            "level of detail -1": lambda: self.crowd.mesh("near_0", -1),
            "is kept": lambda: walla.Shot.build(self.shot.path, {}),
            "unknown key `frame`": lambda: walla.Shot.build(self.work / "wrong.toml", {"frame": 1}),
            r"shape \(8, 3\)": self.built_shot("flat", steer=lambda step: step.wanted[:, :2]).simulate,
        }.items():
            self.assertRaisesRegex(walla.Error, words, work)
        self.assertRaises(ZeroDivisionError, self.built_shot("raises", steer=lambda _: 1 / 0).simulate)
        self.assertEqual(self.shot.path.read_text(), CENTIMETRES)

    def test_other_threads_run_while_walla_works(self):
        """A thread that is never made to give up the GIL lets another run only if it releases it."""
        ticks, done, usual = [], threading.Event(), sys.getswitchinterval()

        def tick():
            while not done.is_set():
                ticks.append(time.sleep(0))

        shot, native = self.built_shot("threads"), self.crowd._native
        sys.setswitchinterval(1000)
        threading.Thread(target=tick).start()
        try:
            for work in lambda: native.deform(self.crowd.agents * 20, 5, 0), shot.simulate:
                before = len(ticks)
                work()
                self.assertGreater(len(ticks), before + 3)
        finally:
            done.set()
            sys.setswitchinterval(usual)

    def test_the_stub_is_true_and_the_wheel_brings_the_command(self):
        stubtest = [sys.executable, "-m", "mypy.stubtest", "walla._native"]
        run("env", "-C", self.work, f"PYTHONPATH={package()}", *stubtest)
        target = self.work / "installed"
        run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", target, wheel())
        command, variables = target / "bin/walla", os.environ | {"PYTHONPATH": str(target)}
        lines = ["demo", "--draft", "--frames", "1", "-o", self.work / "demo"], ["inspect", "nothing.bvh"], ["dem"]
        codes = [subprocess.run([command, *line], env=variables, capture_output=True, check=False) for line in lines]
        self.assertEqual([done.returncode for done in codes], [0, 1, 2], codes)
        self.assertTrue((self.work / "demo/out/shot.mp4").is_file())

    def test_the_whole_cache_of_ten_thousand_is_small(self):
        shot = Shot(SHARED / "shots/crossing.toml", self.folder(), profile="dev")
        cache = json.loads(shot.walla("sim").output)["cache"]
        crowd = self.walla.open(cache, 1)
        self.assertEqual((len(crowd.agents), len(crowd.frames)), (10_000, 240))
        self.assertLess(os.path.getsize(cache), 35e6)


if __name__ == "__main__":
    unittest.main()
