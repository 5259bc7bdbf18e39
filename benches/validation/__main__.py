"""Runs every real data set beside its baseline, and writes the table in docs/validation.md."""

import argparse
import math
import re
import sys

import gait
import paper
import tremor
from common import ROOT, Result

PAGE = ROOT / "docs/validation.md"
HEADER = "| Data | Figure | Files | tremorlab | Baseline | Bound |\n|---|---|---|---|---|---|\n"
TABLE_PATTERN = re.compile(re.escape(HEADER) + r"(\|.*\n)*")


def format_number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".")


def format_row(result: Result) -> str:
    baseline = ""
    if result.baseline_value is not None:
        baseline = f"{result.baseline_name}: {format_number(result.baseline_value)}"
    bounds = [
        f"{sign} {format_number(bound)}"
        for sign, bound in (("≥", result.minimum), ("≤", result.maximum))
        if math.isfinite(bound)
    ]
    cells = [result.data_set, result.metric, str(result.file_count), format_number(result.value), baseline]
    return "| " + " | ".join([*cells, ", ".join(bounds)]) + " |\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="leave the page as it is, and fail if it is out of date")
    arguments = parser.parse_args()
    results = [*tremor.validate(), *paper.validate(), *gait.validate()]
    table = HEADER + "".join(map(format_row, results))
    print(table, end="")
    failures = [
        f"Out of bounds: {format_row(result)}"
        for result in results
        if not result.minimum <= result.value <= result.maximum
    ]
    page = PAGE.read_text()
    if not arguments.check:
        PAGE.write_text(TABLE_PATTERN.sub(lambda _: table, page))
    elif table not in page:
        failures.append(f"The table in {PAGE} is out of date. Run this command without --check.\n")
    if failures:
        sys.exit("".join(failures))


if __name__ == "__main__":
    main()
