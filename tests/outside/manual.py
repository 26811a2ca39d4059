"""Reads the manual's pages, and runs Walla as a reader of them would."""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, built

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRATCH = tempfile.TemporaryDirectory()
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^    (?:\w+=\S+ )*((?:walla|blender|cargo run) .*)$", re.MULTILINE)
SMALL = "--with=render.size=[64,36]"


def prose(page):
    return FENCED.sub("", page.read_text())


def snippets(page, language):
    return [found[2] for found in FENCED.finditer(page.read_text()) if found[1] == language]


def steps(page):
    """In order, its commands as lists of words, and as (name, text) the files that it names on their first lines."""
    text, found = page.read_text(), {}
    for block in FENCED.finditer(text):
        if name := re.match(r"# (\w+\.\w+)\n", block[2]):
            found[block.start()] = (name[1], block[2])
    for line in COMMAND.finditer(FENCED.sub(lambda block: "\n" * len(block[0]), text)):
        found[line.start()] = shlex.split(re.sub(r"^cargo run .*?-- ", "walla ", line[1]), comments=True)
    return [found[start] for start in sorted(found)]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    plain = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{own}-{count}" if (count := plain[:at].count(own)) else own for at, own in enumerate(plain)}


def new_folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def share_prepared(folder):
    """Has the shots of a folder use the casts and the floors that any other test of the manual has prepared."""
    (shared := Path(SCRATCH.name, "prepared")).mkdir(exist_ok=True)
    (folder / "out").mkdir(parents=True)
    (folder / "out/.prepared").symlink_to(shared)
    return folder


def started(folder, *words):
    command = [built(profile="dev"), *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, check=False)


def walla(folder, *words):
    """The report of a command that has to succeed."""
    done = started(folder, "--json", *words)
    if done.returncode:
        raise AssertionError(f"walla {shlex.join(map(str, words))} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return json.loads(done.stdout)


def for_each(test, work, items):
    """Small shots leave a core idle, so two go at once."""
    built(profile="dev")
    with ThreadPoolExecutor(2) as pool:
        for item, future in [(item, pool.submit(work, item)) for item in items]:
            with test.subTest(str(item)):
                future.result()
