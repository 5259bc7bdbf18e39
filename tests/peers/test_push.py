"""The push, against Medplum's FHIR server on loopback."""

import json
import ssl
import subprocess
import urllib.request
from pathlib import Path

import pytest


class Server:
    def __init__(self, port, certificate):
        self.base, self.trust = f"https://localhost:{port}", ssl.create_default_context(cafile=certificate)

    def get(self, path):
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.trust)
        )
        return json.load(opener.open(f"{self.base}/{path}"))

    def all(self, kind):
        return [entry["resource"] for entry in self.get(f"{kind}?_count=1000").get("entry", [])]

    def fail(self, *faults):
        """The next updates meet these faults. Gives the number of updates so far."""
        return self.get("fail?" + ",".join(map(str, faults)))


@pytest.fixture
def server(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    command = ["node", Path(__file__).with_name("fhir.cjs"), "serve", key, certificate]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Server(int(process.stdout.readline()), certificate)
        finally:
            process.kill()


def test_a_push_is_retried_never_doubles_and_follows_corrections(tremorlab, server, tmp_path, monkeypatch):
    def push(*options):
        (tmp_path / "token").write_text("the token\n")
        arguments = ["push", server.base, "--identified", "--token-file", tmp_path / "token", *options]
        try:
            return tremorlab(*arguments)[0]
        except subprocess.CalledProcessError as failure:
            return json.loads(failure.output)

    def standing():
        return [one for one in server.all("Observation") if one["status"] == "final"]

    tremorlab("init")
    tremorlab("demo", "--keep", "--patients", 2, "--drawings", 8)
    assert "certificate" in push()["problems"][0] and server.fail() == 0
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))

    # A server that stays down leaves everything in the outbox, for another process to send.
    server.fail(*[429] * 5)
    assert (push()["waiting"], server.fail(429, 500, "late")) == (4, 5)
    # The late answer's update was carried out, so trying it again must add nothing.
    assert (push("--timeout", 3)["sent"], server.fail()) == (4, 5 + 3 + 4 * 12)
    counts = [len(server.all(kind)) for kind in ("Patient", "Encounter", "DiagnosticReport", "Observation")]
    assert counts == [2, 4, 4, 8 + 3 * 8 + 4]
    assert (push()["unchanged"], server.fail()) == (4, 56)
    (shown,) = tremorlab("recording", "show", 1)
    values = [part.get("valueQuantity", {}).get("value") for one in standing() for part in one["component"]]
    assert shown["measures"]["avg_tQ_max"] in values
    patients = {f"Patient/{one['id']}" for one in server.all("Patient")}
    assert {one["subject"]["reference"] for one in standing()} == patients

    tremorlab("recording", "withdraw", 1, "--reason", "wrong")
    server.fail(412)
    assert "412" in push()["problems"][0] and push()["sent"] == 1
    assert (len(standing()), len(server.all("Observation"))) == (32, 36)

    tremorlab("correction", "merge", "DEMO-002", "--into", "DEMO-001", "--reason", "one person")
    tremorlab("patient", "edit", "DEMO-001", "--name", "Corrected")
    assert push()["waiting"] == 0
    (active,) = [one for one in server.all("Patient") if one["active"]]
    assert active["name"] == [{"text": "Corrected"}]
    assert [one["subject"]["reference"] for one in standing()] == [f"Patient/{active['id']}"] * 32
    assert not any("component" in one for one in server.all("Observation") if one["status"] != "final")

    tremorlab("correction", "undo", 2, "--reason", "two people")
    assert push()["waiting"] == 0 and [one["active"] for one in server.all("Patient")] == [True, True]
    assert len(standing()) == 32
