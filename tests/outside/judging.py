"""Has the shared judge measure a USD file."""

import subprocess
import sys
from pathlib import Path

JUDGE = Path(__file__).resolve().parents[3] / "shared/judge/crowd.py"


def assert_judged(test, usd, *arguments):
    done = subprocess.run([sys.executable, JUDGE, usd, *arguments], capture_output=True, text=True, check=False)
    test.assertEqual(done.returncode, 0, done.stdout + done.stderr)
    print(f"\n{Path(usd).name}:", *done.stdout.split())
