"""A real one-node Slurm, `openjd run`, and a disk that really fills. Needs Slurm, munge, iproute2, and root or sudo.

Each Slurm runs in namespaces of its own, so it reaches no other machine, and none of its processes outlives the test.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, Shot, built, run

AS_ROOT = [] if os.getuid() == 0 else ["sudo", "--preserve-env"]
# If any of it were run, there would be a file called `ran`.
ODD = 'it\'s "$(touch ran)" `touch ran`; {{Param.Plan}} %j é'
SHOT = """
frames = [1, 4]
render = { size = [160, 90], samples = 16 }
cast.town = { bodies = ["stock:people#ada"], clips = ["stock:clips#walk", "stock:clips#idle", "stock:clips#st*"] }
group = [{ name = "east", count = 30, cue = [{ go_to = [9, 0, 0], within = 3 }] }]
"""


def pictures(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in [*folder.glob("frames/*"), *folder.glob("*.mp4")]
    }


class Farm(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.top = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.top.chmod(0o755)
        cls.folder = cls.top / ODD
        cls.folder.mkdir()
        cls.program = shutil.copy(built(profile="dev"), cls.folder / "walla $HOME")
        cls.shot = cls.folder / f"{ODD}.toml"
        cls.shot.write_text(SHOT)
        subprocess.run([cls.program, "run", cls.shot, "--no-usd", "--json"], check=True, stdout=subprocess.DEVNULL)
        cls.local = pictures(cls.folder / "out")

    def farm(self, to, scheduler, *more):
        return [
            self.program,
            "farm",
            str(self.shot),
            "-o",
            str(self.folder / to),
            "--scheduler",
            scheduler,
            "--json",
            *more,
        ]

    def assert_as_local(self, to):
        self.assertEqual(len(self.local), 5)
        self.assertTrue(pictures(self.folder / to) == self.local)
        self.assertEqual(list(self.top.rglob("ran")), [])

    def test_slurm_finishes_a_shot_though_a_task_is_killed(self):
        spaces = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        script = [sys.executable, Path(__file__).with_name("in_slurm.py"), self.top / "slurm"]
        command = [*AS_ROOT, *spaces, *script, *self.farm("slurm", "slurm")]
        done = subprocess.run(command, capture_output=True, text=True, timeout=500, check=False)
        subprocess.run([*AS_ROOT, "chown", "-R", str(os.getuid()), self.top], check=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        seen = json.loads(done.stdout)
        self.assertEqual((seen["submitted"]["tasks"], seen["submitted"]["done"]), (6, False))
        self.assertIn("still in the queue", seen["meanwhile"]["errors"][0]["cause"])
        self.assertEqual(seen["failed"], [seen["killed"]])
        self.assertEqual((seen["finished"]["done"], seen["finished"]["queued"], seen["again"]["tasks"]), (True, 0, 0))
        self.assert_as_local("slurm")

    def test_openjd_runs_the_template(self):
        said = subprocess.run(self.farm("openjd", "openjd", "--chunk=2"), check=True, stdout=subprocess.PIPE).stdout
        template, openjd = json.loads(said)["template"], Path(sys.executable).with_name("openjd")
        self.assertEqual(pictures(self.folder / "openjd"), {})
        for verb in ("check", "run"):
            done = subprocess.run([openjd, verb, template], cwd=self.top, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assert_as_local("openjd")

        next((self.folder / "openjd/frames").glob("*3.png")).unlink()
        path = os.environ | {"PATH": f"{openjd.parent}{os.pathsep}{os.environ['PATH']}"}
        said = subprocess.run(
            self.farm("openjd", "openjd", "--wait"), env=path, check=True, stdout=subprocess.PIPE
        ).stdout
        self.assertEqual(json.loads(said)["tasks"], 1)
        self.assert_as_local("openjd")

    def test_a_disk_that_fills_and_is_enlarged_ends_with_the_same_pictures(self):
        script = """
            mount -t tmpfs -o size=4k none "$1" || exit 9
            size=4
            until "$2" run "$3" -o "$1" --work "$1" --no-usd --json; do
                [ $? = 1 ] || exit 8
                size=$((size * 3 / 2))
                mount -o remount,size=${size}k "$1"
            done
            cp -r "$1" "$4"
        """
        (self.top / "small").mkdir()
        names = [self.top / "small", self.program, self.shot, self.folder / "filled"]
        command = [*AS_ROOT, "unshare", "--mount", "sh", "-c", script, "sh", *names]
        done = subprocess.run(command, capture_output=True, text=True, timeout=500, check=False)
        subprocess.run([*AS_ROOT, "chown", "-R", str(os.getuid()), self.top], check=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertGreater(done.stdout.count("No space left"), 5)
        self.assert_as_local("filled")
        self.assertEqual(list((self.folder / "filled").rglob(".partial-*")), [])


class Packs(unittest.TestCase):
    def test_the_plaza_packed_and_moved_gives_the_same_cache_and_picture(self):
        top = Path(self.enterClassContext(tempfile.TemporaryDirectory()))
        plaza = Shot(ROOT.parent / "shared/shots/plaza.toml", top / "here", ["frames=[1, 24]"], "dev")
        count = json.loads(plaza.walla("pack", "-o", top / "made").output)["file_count"]
        packed = Shot((top / "made").rename(top / "moved"), top / "there", profile="dev")
        for shot in (plaza, packed):
            shot.walla("render", "--frames", 20, "--draft")
        for name in ("plaza.walla", "frames/plaza.0020.png"):
            self.assertTrue((plaza.work / name).read_bytes() == (packed.work / name).read_bytes(), name)
        verified = run(built(profile="dev"), "pack", packed.path, "--verify", "--json")
        self.assertEqual(json.loads(verified.output)["unchanged"], count)
