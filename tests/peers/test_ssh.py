"""Debian's sshd on loopback, with OpenSSH's client and PuTTY's."""

import getpass
import os
import select
import socket
import subprocess
import time

import pytest


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), **options)


def wait_for(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Clinic:
    def __init__(self, tremorlab, folder, port):
        self.tremorlab, self.folder, self.port, self.tokens = tremorlab, folder, port, {}

    def add(self, name, role, public_key):
        self.tremorlab("user", "add", name, "--role", role, "--new-password-file", self.folder / "password")
        (added,) = self.tremorlab("ssh", "add", name, public_key, "--authorized-keys", self.folder / "authorized")
        self.tokens[name] = added["token"]

    def command(self, name, *words, token=None):
        settings = ["IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes", "StrictHostKeyChecking=accept-new"]
        settings += [
            f"UserKnownHostsFile={self.folder}/known",
            f"SetEnv=LC_TREMORLAB_TOKEN={self.tokens[token or name]}",
        ]
        options = ["-F", "none", "-p", str(self.port), "-i", str(self.folder / name), *(f"-o{s}" for s in settings)]
        return ["ssh", *options, "127.0.0.1", *map(str, words)]

    def refuses(self, name, line, because, token=None):
        command = self.command(name, line, token=token)
        result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        assert result.returncode and not result.stdout and because in result.stderr.decode(), (line, result)


@pytest.fixture
def clinic(tremorlab, tmp_path):
    for name in ("host", "boss", "blind", "nurse"):
        output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name)
    output("puttygen", tmp_path / "blind", "-o", tmp_path / "blind.ppk")
    output("puttygen", tmp_path / "blind.ppk", "-O", "public", "-o", tmp_path / "blind.putty")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tremorlab("init")
    tremorlab("demo", "--keep", "--patients", 12, "--drawings", 240)
    clinic = Clinic(tremorlab, tmp_path, port)
    clinic.add("boss", "admin", tmp_path / "boss.pub")
    clinic.add("nurse", "clinician", tmp_path / "nurse.pub")
    clinic.add("blind", "rater", tmp_path / "blind.putty")
    settings = [f"ListenAddress=127.0.0.1:{port}", f"HostKey={tmp_path}/host", "StrictModes=no", "PidFile=none"]
    settings += [f"AuthorizedKeysFile={tmp_path}/authorized", "AcceptEnv=LC_*", "PasswordAuthentication=no"]
    os.makedirs("/run/sshd", exist_ok=True)
    command = ["/usr/sbin/sshd", "-D", "-e", "-f", "/dev/null", *(f"-o{setting}" for setting in settings)]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stderr=log) as server:
        try:
            wait_for(lambda: "listening" in (tmp_path / "log").read_text())
            yield clinic
        finally:
            server.terminate()


def sessions():
    return subprocess.run(["pgrep", "-f", "tremorlab ssh-session"], capture_output=True, check=False).stdout


def test_an_admin_gets_files_intact_and_nothing_else(clinic, tremorlab, tmp_path):
    tremorlab("patient", "edit", "DEMO-001", "--name", "Ωμέγα Иванова 李")
    pdf = output(*clinic.command("boss", "report --patient DEMO-001 --format pdf -o -"))
    text = output("pdftotext", "-", "-", input=pdf).decode()
    assert "Ωμέγα Иванова [U+674E]" in text and "Trend of circle" in text
    assert subprocess.run(["pdftotext", "-", "-"], input=pdf[:2000], capture_output=True, check=False).returncode
    tremorlab("export", "-o", tmp_path / "local.csv")
    assert output(*clinic.command("boss", "export -o -")) == (tmp_path / "local.csv").read_bytes()
    assert any(row["account"] == "boss" and row["action"] == "report" for row in tremorlab("audit")[0])

    for line in (
        f"export -o {tmp_path}/out.csv",
        f"model import {tmp_path}/password",
        f"agreement {tmp_path}/local.csv",
    ):
        clinic.refuses("boss", line, "out of reach")
    assert not (tmp_path / "out.csv").exists()

    # The export is far larger than a pipe holds, so it is still being written when the link is cut.
    with subprocess.Popen(clinic.command("boss", "export -o -"), stdout=subprocess.PIPE) as link:
        link.stdout.read(100)
        link.kill()
    wait_for(lambda: not sessions())

    tremorlab("ssh", "revoke", "boss", "--authorized-keys", tmp_path / "authorized")
    clinic.refuses("boss", "export -o -", "Permission denied")
    clinic.refuses("blind", "export -o -", "revoked", token="boss")


def test_a_rater_can_rate_and_nothing_else(clinic, tmp_path):
    assert b"Ticket" in output(*clinic.command("blind", "rate queue"))
    clinic.refuses("blind", "export -o -", "role")
    clinic.refuses("blind", "export -o -", "another account", token="boss")
    clinic.refuses("blind", "sh", "unrecognized subcommand")
    clinic.refuses("blind", f"rate queue; touch {tmp_path}/ran", "unrecognized subcommand")
    clinic.refuses("blind", f"analyze {tmp_path}/password --task circle", "only at the clinic")
    assert not (tmp_path / "ran").exists()

    host_key = output("ssh-keygen", "-l", "-f", tmp_path / "host.pub").split()[1].decode()
    plink = ["plink", "-batch", "-t", "-hostkey", host_key, "-P", str(clinic.port), "-i", str(tmp_path / "blind.ppk")]
    ssh = clinic.command("blind")
    for command in ([*ssh[:-1], "-tt", ssh[-1]], [*plink, "-l", getpass.getuser(), "127.0.0.1"]):
        ours, theirs = os.openpty()
        output("stty", "rows", 24, "cols", 80, stdin=theirs)
        home = {**os.environ, "HOME": str(tmp_path), "TERM": "xterm"}
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=home) as link:
            for keys, expected in ((b"", b"Password"), (b"\ra long password\r", b"rounds")):
                os.write(ours, keys)
                seen = b""
                while expected not in seen and select.select([ours], [], [], 30)[0]:
                    seen += os.read(ours, 65536)
                if expected not in seen:
                    link.kill()
                assert expected in seen, seen
            link.kill()
        wait_for(lambda: not sessions())


def test_a_clinician_sees_a_visit_from_elsewhere(clinic):
    assert "Medication state" in output(*clinic.command("nurse", "visit DEMO-001 --open")).decode()
