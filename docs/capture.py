"""Makes the pictures in docs/captures by driving the demo on a pseudo-terminal.

Run from the repository's root, after `cargo build --release`. Needs pyte, Pillow and the DejaVu fonts.
"""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT = 9, 18
FONT = ImageFont.truetype("DejaVuSansMono.ttf", 15)
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
ENTER, ESCAPE, DOWN, UP = "\r", "\x1b", "\x1b[B", "\x1b[A"


class Terminal:
    def __init__(
        self,
        arguments: list[str],
        columns: int,
        rows: int,
        program: str = "target/release/tremorlab",
        **environment: str,
    ) -> None:
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        command = [program, *arguments]
        variables = {**os.environ, "NO_COLOR": "", **environment}
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, env=variables, start_new_session=True
        )
        self.wait_for("Help")

    def wait_for(self, text: str) -> "Terminal":
        while not any(text in line for line in self.screen.display):
            self.settle()
        return self

    def settle(self, seconds: float = 0.2) -> None:
        deadline = time.monotonic() + seconds
        while select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0]:
            self.stream.feed(os.read(self.master, 1 << 16))

    def press(self, *keys: str) -> "Terminal":
        for key in keys:
            os.write(self.master, key.encode())
            self.settle()
        return self

    def picture(self) -> Image.Image:
        picture = Image.new("RGB", (self.screen.columns * CELL_WIDTH, self.screen.lines * CELL_HEIGHT))
        draw = ImageDraw.Draw(picture)
        for row in range(self.screen.lines):
            for column in range(self.screen.columns):
                cell = self.screen.buffer[row][column]
                ink, paper = colour(cell.fg, "white"), colour(cell.bg, "black")
                if cell.reverse:
                    ink, paper = paper, ink
                draw_cell(draw, column * CELL_WIDTH, row * CELL_HEIGHT, cell.data, ink, paper)
        return picture

    def save(self, name: str) -> "Terminal":
        self.picture().quantize(64).save(Path("docs/captures") / f"{name}.png", optimize=True)
        return self

    def close(self) -> None:
        self.press("\x03")
        self.process.wait()


def colour(name: str, default: str) -> str:
    return default if name == "default" else f"#{name}"


def draw_cell(draw: ImageDraw.ImageDraw, x: int, y: int, glyph: str, ink: str, paper: str) -> None:
    """Terminals draw braille and blocks themselves, so that they join up."""
    right, bottom = x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1
    draw.rectangle((x, y, right, bottom), paper)
    if "\u2800" <= glyph <= "\u28ff":
        for bit, (across, down) in enumerate(BRAILLE_DOTS):
            if ord(glyph) >> bit & 1:
                left, top = x + 1 + 4.5 * across, y + 1 + 4.5 * down
                draw.rectangle((left, top, left + 2, top + 2), ink)
    elif "▁" <= glyph <= "█":
        draw.rectangle((x, bottom + 1 - CELL_HEIGHT * (ord(glyph) - ord("▀")) // 8, right, bottom), ink)
    elif glyph == "▀":
        draw.rectangle((x, y, right, y + CELL_HEIGHT // 2 - 1), ink)
    else:
        draw.text((x, y), glyph, ink, FONT)


def main() -> None:
    small = Terminal(["demo"], 80, 24).press(ESCAPE, "/004", ENTER).save("timeline")
    small.press("2", ENTER, "b", "a", "6").save("rating")
    small.press(ESCAPE, ESCAPE, "1", "/004", ENTER, "r", "p", "wearable", ENTER).wait_for("ready")
    small.press(ENTER).wait_for("6 s left").save("acquire")
    small.close()
    wide = Terminal(["demo"], 132, 40).press(ESCAPE, "/004", ENTER, ENTER).save("recording")
    wide.press("4", "\x1b[F").save("models")
    wide.close()


if __name__ == "__main__":
    main()
