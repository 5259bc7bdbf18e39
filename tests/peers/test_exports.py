"""Each export, read by software that we did not write, beside a broken file that the software must reject."""

import csv
import io
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from fhir.resources.R4B.bundle import Bundle

FHIR = Path(__file__).with_name("fhir.cjs")


@pytest.fixture
def clinic(tremorlab):
    tremorlab("init")
    tremorlab("demo", "--keep", "--patients", 4)
    tremorlab("patient", "edit", "DEMO-001", "--name", "=1+1", "--group", "<script>&")
    where = ["--patient", "DEMO-001", "--task", "spiral", "--side", "left"]
    tremorlab("recording", "unable", *where, "--reason", "too-severe")
    return tremorlab


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def test_libreoffice_reads_both_tables_as_the_same_cells_and_runs_no_formula(clinic, tmp_path):
    def converted(name):
        profile, form = f"-env:UserInstallation=file://{tmp_path}/office", "csv:Text - txt - csv (StarCalc):44,34,76"
        run("soffice", profile, "--headless", "--convert-to", form, "--outdir", tmp_path / "out", tmp_path / name)
        made = tmp_path / "out" / f"{Path(name).stem}.csv"
        return pd.read_csv(made) if made.exists() else pd.DataFrame()

    for name in ("text.csv", "book.xlsx"):
        clinic("export", "--identified", "--patient", "DEMO-001", "-o", tmp_path / name)
    ours, text, book = pd.read_csv(tmp_path / "text.csv"), converted("text.csv"), converted("book.xlsx")
    assert set(text["name"]) == {"'=1+1"} and set(book["name"]) == {"=1+1"} and set(book["group"]) == {"<script>&"}
    for theirs in (text, book):
        assert list(theirs["variable"]) == list(ours["variable"])
        np.testing.assert_allclose(theirs["value"], ours["value"], rtol=1e-9, atol=1e-12)
    dictionary = {row[0] for row in openpyxl.load_workbook(tmp_path / "book.xlsx")["dictionary"].values}
    assert dictionary >= {*book.columns, *book["variable"]}

    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "book.xlsx").read_bytes()[:5000])
    (tmp_path / "bare.csv").write_text("name,n\n=1+1,1\n")
    assert "variable" not in converted("cut.xlsx") and list(converted("bare.csv")["name"]) == [2]


@pytest.mark.parametrize("manner", [[], ["--identified"]])
def test_the_bids_validator_accepts_the_recordings(clinic, tmp_path, manner):
    def errors():
        issues = json.loads(run("bids-validator-deno", "--format", "json", root).stdout)["issues"]["issues"]
        return [issue for issue in issues if issue["severity"] == "error"]

    root = tmp_path / "bids"
    clinic("export", "--format", "bids", *manner, "-o", root)
    assert errors() == []
    systems = set()
    for path in root.rglob("*_motion.tsv"):
        channels = pd.read_csv(str(path).replace("_motion.", "_channels."), sep="\t")
        values, about = pd.read_csv(path, sep="\t", header=None), json.loads(path.with_suffix(".json").read_text())
        assert values.shape[1] == len(channels) and channels["type"].iloc[-1] == "LATENCY"
        assert 1 / values.iloc[:, -1].diff().median() == pytest.approx(about["SamplingFrequency"], rel=0.02)
        systems |= set(channels["type"])
    assert systems >= {"POS", "ACCEL", "GYRO"}
    path.with_suffix(".json").write_text("{}")
    assert errors()


def test_bids_holds_the_samples_that_were_filed(tremorlab, tmp_path):
    tremorlab("init")
    tremorlab("patient", "add", "--id", 1, "--name", "Synthetic", "--consent", "research")
    tremorlab("simulate", "--task", "spiral", "-o", tmp_path / "a.csv")
    tremorlab("import", tmp_path / "a.csv", "--patient", 1, "--task", "spiral", "--side", "left")
    tremorlab("export", "--format", "bids", "-o", tmp_path / "bids.zip")
    shutil.unpack_archive(tmp_path / "bids.zip", tmp_path / "bids")
    (path,) = (tmp_path / "bids").rglob("*task-spiral_tracksys-pen_acq-left_run-1_motion.tsv")
    filed = pd.read_csv(tmp_path / "a.csv")[["x_mm", "y_mm", "pressure", "time_s"]]
    np.testing.assert_allclose(np.loadtxt(path), filed, atol=1e-6)


@pytest.mark.parametrize("manner", [[], ["--identified"]])
def test_three_fhir_validators_accept_the_bundle(clinic, tmp_path, manner):
    path = tmp_path / "bundle.json"
    clinic("export", *manner, "-o", path)
    bundle = json.loads(path.read_text())
    Bundle.model_validate(bundle)
    assert json.loads(run("node", FHIR, "validate", path).stdout) == {"medplum": [], "fhir": []}
    urls = [entry["fullUrl"] for entry in bundle["entry"]]
    references = {part.split('"')[0] for part in path.read_text().split('"reference":"')[1:]}
    assert len(set(urls)) == len(urls) and references <= set(urls)

    del next(one for one in bundle["entry"] if one["resource"]["resourceType"] == "Observation")["resource"]["code"]
    path.write_text(json.dumps(bundle))
    assert all(json.loads(run("node", FHIR, "validate", path).stdout).values())
    with pytest.raises(ValueError, match="code"):
        Bundle.model_validate(bundle)


def redcap_faults(dictionary, records):
    """REDCap itself cannot be installed, so these are its published rules."""
    fields = {row["Variable / Field Name"]: row for row in dictionary}
    faults = [name for name in fields if not (name.isidentifier() and name.islower() and len(name) <= 100)]
    keys = [(row["patient"], row["redcap_repeat_instrument"], row["redcap_repeat_instance"]) for row in records]
    faults += ["twice"] * (len(keys) - len(set(keys)) + len(dictionary) - len(fields))
    for row in records:
        for name, value in ((name, value) for name, value in row.items() if value and "redcap_" not in name):
            check = fields[name]["Text Validation Type OR Show Slider Number"]
            if name != "patient" and fields[name]["Form Name"] != (row["redcap_repeat_instrument"] or "person"):
                faults.append(name)
            {"number": float, "integer": int, "date_ymd": pd.Timestamp, "": str}[check](value)
    return faults


def test_redcap_records_fit_their_dictionary(clinic, tmp_path):
    clinic("export", "--format", "redcap", "--identified", "-o", tmp_path / "redcap.zip")
    with zipfile.ZipFile(tmp_path / "redcap.zip") as archive:
        read = (archive.read(name).decode() for name in ("dictionary.csv", "records.csv"))
        dictionary, records = (list(csv.DictReader(io.StringIO(text))) for text in read)
    assert len(dictionary[0]) == 18 and dictionary[0]["Variable / Field Name"] == next(iter(records[0]))
    assert redcap_faults(dictionary, records) == []
    assert redcap_faults(dictionary, [*records, {**records[1], "sex": "male"}]) == ["twice", "sex"]


def test_poppler_reads_each_report_of_a_batch(clinic, tmp_path):
    clinic("export", "--format", "reports", "--identified", "-o", tmp_path / "reports")
    texts = [run("pdftotext", path, "-").stdout for path in sorted((tmp_path / "reports").iterdir())]
    assert len(texts) == 4 and all(f"DEMO-00{at + 1}" in text for at, text in enumerate(texts)) and "=1+1" in texts[0]
