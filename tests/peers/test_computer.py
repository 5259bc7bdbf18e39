"""A full disk, a read-only folder, a wrong clock and a slow disk's syncs. Mounting takes root."""

import re
import shutil
import subprocess

import pytest
from conftest import BINARY


def refusal(*arguments, before=()):
    result = subprocess.run([*before, BINARY, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert result.returncode == 1, result
    return result.stderr


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "home").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", tmp_path / "home"], check=True)
    yield tmp_path / "home"
    subprocess.run(["umount", "--lazy", tmp_path / "home"], check=True)


@pytest.mark.parametrize("free_kb", [0, 40, 100, 300])
def test_a_full_disk_is_named_and_damages_nothing(tremorlab, small_disk, tmp_path, free_kb):
    tremorlab("init")
    tremorlab("demo", "--keep", "--patients", 1, "--drawings", 2)
    tremorlab("simulate", "--task", "circle", "--seconds", 600, "-o", tmp_path / "a.csv")
    before = tremorlab("patient", "list")
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 1024 * free_kb))
    filing = ["import", tmp_path / "a.csv", "--patient", "DEMO-001", "--task", "circle", "--side", "left"]
    for command in (filing, ["backup"], ["user", "change-key"]):
        assert "the disk is full" in refusal(*command)
    assert "disk" in refusal("export", "--format", "bids", "-o", small_disk / "out") and refusal("doctor")
    (small_disk / "filler").unlink()
    assert tremorlab("verify") == [{"faults": []}] and tremorlab("patient", "list") == before
    assert not [path for path in small_disk.rglob("*") if re.search("unfinished|draft|out|[.]backup", path.name)]
    tremorlab(*filing)


def test_a_read_only_folder_is_named(tremorlab, small_disk):
    tremorlab("init")
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "cannot be written" in refusal("patient", "add", "--id", 1, "--name", "Synthetic") and refusal("doctor")
    subprocess.run(["mount", "-o", "remount,rw", small_disk], check=True)
    for path in (*small_disk.iterdir(), small_disk):
        path.chmod(0o500)
    # Without these rights, permissions bind root too.
    assert "cannot be written" in refusal("verify", before=["setpriv", "--bounding-set", "-dac_override"])
    assert tremorlab("verify") == [{"faults": []}]


def test_a_clock_set_back_files_nothing_until_it_is_right_or_accepted(tremorlab):
    add = ["patient", "add", "--id", "1", "--name", "Synthetic"]
    tremorlab("init")
    assert "Set the clock" in refusal(*add, before=["faketime", "-f", "-2d"])
    subprocess.run(["faketime", "-f", "+30m", BINARY, "patient", "list"], check=True)
    assert "accept-clock" in refusal(*add)
    tremorlab("accept-clock")
    tremorlab(*add)
    assert tremorlab("verify") == [{"faults": []}]


def test_a_change_is_on_the_disk_before_it_is_acknowledged(tremorlab, tmp_path):
    tremorlab("init")
    trace = ["strace", "-f", "-y", "-e", "trace=write,pwrite64,fsync,fdatasync", "-o", tmp_path / "calls", BINARY]
    subprocess.run([*trace, "patient", "add", "--id", "1", "--name", "Synthetic"], check=True)
    before = (tmp_path / "calls").read_text().split(" write(2<")[0]
    calls = " ".join(re.findall(r"(\w+)\(\d+<[^>]*registry.db-wal>", before))
    # One sync for the log's header, one for signing in, and one for the patient.
    assert len(re.findall(r"pwrite64 f(?:data)?sync", calls)) == 3 and calls.endswith("sync")
