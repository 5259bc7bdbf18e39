"""Times keys from the press to the end of the redraw, on a pseudo-terminal, while the paper's ensemble trains.

Run from the repository's root, after `cargo build --release`.
"""

import os
import select
import statistics
import sys
import time

sys.path.insert(0, "docs")
from capture import DOWN, ENTER, ESCAPE, Terminal

# A frame in which nothing changed only resets the colours and the cursor.
EMPTY_FRAME_BYTES = 40


def redraw_ms(terminal: Terminal, key: str) -> float:
    """The last byte before a silence ends the redraw."""
    start = end = time.perf_counter()
    os.write(terminal.master, key.encode())
    while select.select([terminal.master], [], [], 0.15)[0]:
        if len(os.read(terminal.master, 1 << 16)) > EMPTY_FRAME_BYTES:
            end = time.perf_counter()
    return 1000 * (end - start)


def report(name: str, times_ms: list[float]) -> None:
    print(f"{name}: median {statistics.median(times_ms):.1f} ms, worst {max(times_ms):.1f} ms")


def main() -> None:
    terminal = Terminal(["demo", "--patients", "64", "--drawings", "1100"], 80, 24)
    terminal.press(ESCAPE, "4", "t", ENTER, DOWN, "e", "e", DOWN, "p", ENTER, "1", "/")
    report("A letter of a search", [redraw_ms(terminal, letter) for letter in "synthetic 01"])
    report("Opening a patient, then a recording", [redraw_ms(terminal, ENTER) for _ in range(2)])
    terminal.press("2", ENTER, "b")
    report("A grade, and the next drawing", [redraw_ms(terminal, str(grade % 10)) for grade in range(100)])
    terminal.press(ESCAPE, "5")
    if not any("x216" in line and "running" in line for line in terminal.screen.display):
        sys.exit("the training was not running")
    terminal.close()


if __name__ == "__main__":
    main()
