// Other people's FHIR code. `validate FILE` prints each validator's errors. `serve KEY CERTIFICATE` prints a port, and
// runs Medplum's router and its in-memory store there.
const fs = require("node:fs");
const https = require("node:https");
const core = require("@medplum/core");
const { readJson } = require("@medplum/definitions");
const { FhirRouter, MemoryRepository } = require("@medplum/fhir-router");

core.indexStructureDefinitionBundle(readJson("fhir/r4/profiles-types.json"));
core.indexStructureDefinitionBundle(readJson("fhir/r4/profiles-resources.json"));
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));

function validate(path) {
  const [errors, validator] = [{ medplum: [], fhir: [] }, new (require("fhir").Fhir)()];
  for (const { resource } of JSON.parse(fs.readFileSync(path)).entry) {
    try {
      core.validateResource(resource);
    } catch (error) {
      errors.medplum.push(error.message);
    }
    const { messages } = validator.validate(resource, { errorOnUnexpected: true });
    errors.fhir.push(...messages.filter((message) => message.severity === "error"));
  }
  console.log(JSON.stringify(errors));
}

function serve(key, certificate) {
  const [router, store] = [new FhirRouter(), new MemoryRepository()];
  let [faults, puts] = [[], 0];
  const handle = async (request, response) => {
    const answer = (status, body) => response.writeHead(status, { "Retry-After": "0" }).end(JSON.stringify(body));
    if (request.url.startsWith("/fail")) {
      faults = new URL(request.url, "https://localhost").search.slice(1).split(",");
      return answer(200, puts);
    }
    const [text, isPut] = [Buffer.concat(await request.toArray()).toString(), request.method === "PUT"];
    const fault = isPut && ++puts && faults.shift();
    if (isPut && request.headers.authorization !== "Bearer the token") return answer(401, {});
    if (Number(fault)) return answer(Number(fault), core.badRequest("planted"));
    const { method, url, headers } = request;
    const call = { method, url, headers, body: text && JSON.parse(text), pathname: "", params: {}, query: {} };
    const [outcome, resource] = await router.handleRequest(call, store);
    if (fault !== "late") answer(core.getStatus(outcome), resource ?? outcome);
  };
  const server = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(certificate) }, handle);
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));
}

({ validate, serve })[process.argv[2]](...process.argv.slice(3));
