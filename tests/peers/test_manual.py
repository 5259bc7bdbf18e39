"""The manual's commands run, its links lead somewhere, and its references are fresh."""

import os
import re
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLES = """
tremorlab simulate --task circle -o circle.csv
tremorlab simulate --task paper-spiral -o scan.png
mkdir old-scans && cp scan.png old-scans
ssh-keygen -q -t ed25519 -N '' -f their-key
"""


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return "\n".join(line for block in blocks for line in block.splitlines() if line.startswith("tremorlab "))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_run(tremorlab, tmp_path, page):
    if "tremorlab init" not in commands(page):
        tremorlab("init")
        tremorlab("demo", "--keep")
        tremorlab("patient", "add", "--id", "0017", "--name", "Synthetic")
    # The demo has too few batteries to learn from.
    for visit in range(30 * ("--task battery" in commands(page))):
        when = ["--patient", f"DEMO-{1 + visit % 18:03}", "--at", f"2020-01-{1 + visit:02}"]
        tremorlab("simulate", "--task", "toe-tap", "--slowness", visit / 30, "-o", tmp_path / "a.csv")
        tremorlab("import", tmp_path / "a.csv", "--task", "toe-tap", "--side", "left", *when)
        tremorlab("rating", "add", "--scale", "mds_updrs3", *when, *[visit // 8] * 33)
    environment = {**os.environ, "HOME": str(tmp_path), "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-eux", "-c", SAMPLES + commands(page)], cwd=tmp_path, env=environment, check=True)


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-") for line in headings], page


def test_the_references_are_fresh():
    subprocess.run([sys.executable, "docs/reference.py", "--check"], cwd=ROOT, check=True)


def test_modules_use_only_those_below_them():
    table = (ROOT / "docs/architecture.md").read_text().split("## Rules")[0]
    rows = [re.findall(r"`(\w+)`", line.split("|")[1]) for line in table.splitlines() if line.startswith("| `")]
    order = [name for row in rows for name in row]
    assert set(order) == {path.stem for path in (ROOT / "src").iterdir()} - {"lib", "main"}
    for path in (ROOT / "src").rglob("*.rs"):
        own = path.relative_to(ROOT / "src").parts[0].removesuffix(".rs")
        used = set(re.findall(r"crate::(\w+)", path.read_text().split("#[cfg(test)]")[0])) & set(order)
        assert own not in order or path.stem == "tests" or used <= set(order[order.index(own) :]), path
