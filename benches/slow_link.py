"""Times the screens through OpenSSH, over a link of 256 kbit/s with 200 ms of delay in each direction.

Run from the repository's root, after `cargo build --release`. Needs sshd, and the right to start it. The link is this
script itself, between the client and `sshd -i`, so no port is opened.
"""

import os
import queue
import select
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, "docs")
from capture import DOWN, ENTER, ESCAPE, Terminal

BYTES_PER_S = 256_000 / 8
DELAY_S = 0.2
PASSWORD = "a long password"
# Each is a name, its keys, and what the screen must then show.
STEPS: list[tuple[str, list[str], str]] = [
    ("Moving down the list", [DOWN] * 25, "Name"),
    ("Searching", [*"/004"], "1 patient"),
    ("A timeline", [ENTER, DOWN, "\x1b[F"], "Quality"),
    ("A recording", [ENTER, "v", "\x1b[A"], "Deviation"),
    ("Its measures", [ENTER, ESCAPE, ESCAPE], "Quality"),
    ("A visit, and its treatment", ["v", "t", ESCAPE, ESCAPE], "Quality"),
    ("A scale", ["b", ENTER, "1", ESCAPE, ESCAPE], "Quality"),
    ("Help and the palette", ["?", ESCAPE, ":", ESCAPE], "Quality"),
    ("Today, rounds, agreement", ["8", "3", ENTER], "Agreement"),
    ("Models, a card, jobs", ["4", ENTER, "\t", "5"], "Jobs"),
    ("Rating", ["2", ENTER, "b", *"012345"], "Deviation"),
]


def carry(source: int, sink: int) -> None:
    """One direction of the link: bytes queue for the wire, and then travel."""
    parcels: queue.Queue[tuple[float, bytes]] = queue.Queue()

    def deliver() -> None:
        while (parcel := parcels.get())[1]:
            time.sleep(max(0, parcel[0] - time.monotonic()))
            os.write(sink, parcel[1])
        os._exit(0)

    threading.Thread(target=deliver).start()
    free_at = 0.0
    while data := os.read(source, 1460):
        # With the headers of TCP and IP.
        free_at = max(free_at, time.monotonic()) + (len(data) + 52) / BYTES_PER_S
        parcels.put((free_at + DELAY_S, data))
    parcels.put((0, b""))


def relay(server: list[str]) -> None:
    process = subprocess.Popen(server, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdin and process.stdout
    threading.Thread(target=carry, args=(0, process.stdin.fileno())).start()
    carry(process.stdout.fileno(), 1)


def answer_s(terminal: Terminal, key: str) -> float:
    """From the press to the last byte before a silence."""
    start = end = time.monotonic()
    os.write(terminal.master, key.encode())
    while select.select([terminal.master], [], [], 0.7 if end == start else 0.15)[0]:
        data, end = os.read(terminal.master, 1 << 16), time.monotonic()
        terminal.stream.feed(data)
    return end - start


def connect(work: Path) -> Terminal:
    (work / "password").write_text(PASSWORD)
    account = {"TREMORLAB_USER": "admin", "TREMORLAB_PASSWORD_FILE": f"{work}/password"}
    environment = {**os.environ, **account, "TREMORLAB_HOME": f"{work}/home"}
    for name in ("host", "own"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work / name], check=True)
    for line in ("init", "demo --keep --patients 100", f"ssh add admin {work}/own.pub --authorized-keys {work}/keys"):
        subprocess.run(["target/release/tremorlab", *line.split()], env=environment, check=True, capture_output=True)
    Path("/run/sshd").mkdir(exist_ok=True)
    server = f"/usr/sbin/sshd -i -e -f /dev/null -h {work}/host -oStrictModes=no -oAuthorizedKeysFile={work}/keys"
    link = f"-oProxyCommand={shlex.join([sys.executable, __file__])} {server}"
    trust = ["-oStrictHostKeyChecking=accept-new", f"-oUserKnownHostsFile={work}/known", "-oIdentityAgent=none"]
    client = ["-F", "none", "-i", f"{work}/own", link, *trust, "clinic"]
    return Terminal(client, 80, 24, program="ssh", TERM="xterm-256color").press(ENTER, PASSWORD, ENTER).wait_for("Name")


def lag_s(terminal: Terminal, key: str, times: int, last: str) -> float:
    """How long the screen runs on after a key has been repeated 30 times a second."""
    for _ in range(times):
        os.write(terminal.master, key.encode())
        terminal.settle(1 / 30)
    return answer_s(terminal, last)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        terminal = connect(Path(folder))
        print(f"{lag_s(terminal, DOWN, 90, DOWN):5.2f} s  After holding a key down the list for 3 s")
        answer_s(terminal, "\x1b[H")
        for name, keys, text in STEPS:
            print(f"{max(answer_s(terminal, key) for key in keys):5.2f} s  {name}", flush=True)
            if not any(text in line for line in terminal.screen.display):
                sys.exit("\n".join(terminal.screen.display))
        print(f"{lag_s(terminal.press(' '), '', 300, ' '):5.2f} s  Stopping after 10 s of playback")
        terminal.close()


if __name__ == "__main__":
    relay(sys.argv[1:]) if sys.argv[1:] else main()
