"""Writes the references of keys, commands and measures from the code. With --check, fails where they are stale.

Run from the repository's root, after `cargo build --release`.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MADE = "`docs/reference.py` makes this page from the code."
BINDING = re.compile(r'\bbind(?:::<\w+>)?\(\s*"([^"]*)",\s*("[^"]*"|[^,]*),')
SECTION = re.compile(r'Section \{ key: "(\d)", name: "(\w+)"')


def labels(expression: str, source: str) -> list[str]:
    """A label is a literal, a choice between literals, or a variable that is set to one of those."""
    found = re.findall(r'"([^"]*)"', expression)
    for name in set(re.findall(r"\b(label|toggle|views)\b", re.sub(r'"[^"]*"', "", expression))):
        found += re.findall(r'"([^"]*)"', re.split(rf"let \(?{name}\b", source)[1].split(";\n")[0])
    if not found:
        sys.exit(f"no label in {expression}")
    return found


def keys() -> Iterator[str]:
    yield f"# Keys\n\n{MADE} A screen shows only the keys that work now, for your roles.\n"
    paths = [Path("src/tui/sections.rs"), *sorted(Path("src/tui").glob("*/**/*.rs"))]
    for path, source in ((path, path.read_text()) for path in paths):
        rows = SECTION.findall(source)
        rows += [(names, ", or ".join(labels(label, source))) for names, label in BINDING.findall(source)]
        if rows:
            module = path.parent.name if path.stem == "mod" else path.stem
            title = "Everywhere" if module == "sections" else module.replace("_", " ").capitalize()
            yield f"## {title}\n\n{source.splitlines()[0].removeprefix('//! ')}\n\n| Key | Does |\n|---|---|"
            for names, label in dict.fromkeys(rows):
                shown = names.replace("0 1 2 3 4 5 6 7 8 9", "0-9").split()
                yield f"| {' '.join(f'`{name}`' for name in shown) or 'In the palette'} | {label} |"
            yield ""


def command_rows(words: list[str]) -> Iterator[str]:
    wide = {"COLUMNS": "10000"}
    text = subprocess.check_output(["target/release/tremorlab", *words, "-h"], text=True, env=wide)
    parts = dict(re.findall(r"^(\w+):\n((?:  .*\n)+)", text, re.MULTILINE))
    taken = re.findall(r"^  (\S+)", parts.get("Arguments", ""), re.MULTILINE)
    taken += re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", parts.get("Options", ""), re.MULTILINE)
    if words:
        shown = " ".join(f"`{name}`" for name in taken if name not in ("--help", "--json"))
        yield f"| `{' '.join(words)}` | {text.splitlines()[0]} | {shown} |"
    for name in re.findall(r"^  ([\w-]+)", parts.get("Commands", ""), re.MULTILINE):
        if name != "help":
            yield from command_rows([*words, name])


def commands() -> Iterator[str]:
    yield f"# Command reference\n\n{MADE} `tremorlab COMMAND --help` explains each option.\n"
    yield "| Command | Does | Takes |\n|---|---|---|"
    yield from command_rows([])


def catalogue() -> Iterator[str]:
    yield f"# Every measure\n\n{MADE} A measure with no unit is a count or a ratio.\n"
    yield "| Measure | Unit | Meaning |\n|---|---|---|"
    for measure in json.loads(subprocess.check_output(["target/release/tremorlab", "measures", "--json"])):
        yield "| `{name}` | {unit} | {label} |".format(**measure)


if __name__ == "__main__":
    for name, lines in (("keys", keys()), ("command-reference", commands()), ("catalogue", catalogue())):
        page, text = Path(f"docs/{name}.md"), "\n".join(lines).rstrip() + "\n"
        if "--check" not in sys.argv:
            page.write_text(text)
        elif page.read_text() != text:
            sys.exit(f"{page} is stale; run python docs/reference.py")
