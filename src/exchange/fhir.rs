//! FHIR R4 resources. Each has a stable identifier, so that sending it again changes it and adds nothing.

use std::io::Write;

use serde_json::{Value as Json, json};

use super::sheet::{CARE, Cell, care_cells, text};
use super::{Cohort, Event, Kind, Person, Value, Visit};
use crate::domain::{Medication, Side, Stimulation, Word};

pub(super) const URIS: &str = "urn:ietf:rfc:3986";
const OWN_CODES: &str = "urn:tremorlab:code";
const HL7: &str = "http://terminology.hl7.org/CodeSystem";

/// Of these scales, only the original UPDRS has LOINC codes.
const LOINC: [(&str, &str); 4] =
    [("updrs3:20b", "66035-7"), ("updrs3:20c", "66189-2"), ("updrs3:21a", "66036-5"), ("updrs3:21b", "66196-7")];

/// The catalogue's units that UCUM spells otherwise. One in neither list, such as a logarithm, is given as text.
const RESPELT: [(&str, &str); 6] =
    [("", "1"), ("points", "{score}"), ("mm²", "mm2"), ("m/s²", "m/s2"), ("mm/s²", "mm/s2"), ("deg/s²", "deg/s2")];
const UCUM: [&str; 9] = ["mm", "m", "s", "Hz", "%", "deg", "mm/s", "m/s", "deg/s"];

/// FHIR allows no null, and no empty string or list.
fn pruned(json: Json) -> Option<Json> {
    let json = match json {
        Json::Object(fields) => fields.into_iter().filter_map(|(name, value)| Some((name, pruned(value)?))).collect(),
        Json::Array(items) => items.into_iter().filter_map(pruned).collect(),
        other => other,
    };
    let is_empty = json.is_null() || json == "" || json == json!([]) || json == json!({});
    (!is_empty).then_some(json)
}

/// `parts` say which resource of the person's this is.
fn resource(kind: &str, person: &Person, parts: &[&str], mut fields: Json) -> Json {
    let hash = blake3::hash([&[kind, &person.key], parts].concat().join("\n").as_bytes());
    let url = uuid::Builder::from_random_bytes(hash.as_bytes().as_chunks().0[0]).into_uuid().urn().to_string();
    let synthetic = json!({ "security": [{ "system": format!("{HL7}/v3-ActReason"), "code": "HTEST" }] });
    let mut resource = json!({
        "resourceType": kind,
        "meta": person.is_synthetic.then_some(synthetic),
        "identifier": [{ "system": URIS, "value": url }, fields["identifier"].take()],
    });
    let fields = fields.as_object().into_iter().flatten().filter(|(name, _)| *name != "identifier");
    fields.for_each(|(name, value)| resource[name] = value.clone());
    pruned(resource).unwrap_or_default()
}

pub fn url(resource: &Json) -> &str {
    resource["identifier"][0]["value"].as_str().unwrap_or_default()
}

fn reference(resource: &Json) -> Json {
    json!({ "reference": url(resource) })
}

fn code(name: &str, label: &str) -> Json {
    let loinc = LOINC.iter().find(|(own, _)| *own == name);
    let loinc = loinc.map(|(_, code)| json!({ "system": "http://loinc.org", "code": code }));
    let name = name.split_whitespace().collect::<Vec<_>>().join("-");
    json!({ "coding": [{ "system": OWN_CODES, "code": name }, loinc], "text": label })
}

fn quantity(value: f64, unit: &str) -> Json {
    let ucum = RESPELT.iter().find(|(own, _)| *own == unit).map(|(_, ucum)| *ucum);
    let ucum = ucum.or(UCUM.contains(&unit).then_some(unit));
    json!({ "value": value, "unit": unit, "system": ucum.map(|_| "http://unitsofmeasure.org"), "code": ucum })
}

/// A value's fields, in an observation or in one of its components.
fn valued(Value { kind, name, label, outcome, unit, .. }: &Value) -> Json {
    let absent = |why: &String| {
        let code = if *kind == Kind::Attempt { "not-performed" } else { "not-applicable" };
        json!({ "coding": [{ "system": format!("{HL7}/data-absent-reason"), "code": code }], "text": why })
    };
    // A model's score must never pass for a rating.
    let name = if matches!(kind, Kind::ModelScore | Kind::ProratedTotal) {
        format!("{kind}:{name}")
    } else {
        name.to_string()
    };
    json!({
        "code": code(&name, label),
        "valueQuantity": outcome.as_ref().ok().map(|value| quantity(*value, unit)),
        "dataAbsentReason": outcome.as_ref().err().map(absent),
    })
}

/// The task and the treatment, without which a value cannot be compared with another.
fn circumstances(event @ Event { task, treatment, verdict, .. }: &Event) -> impl Iterator<Item = Json> {
    let lead = |lead: Stimulation| (lead != Stimulation::Unknown).then(|| lead.word());
    let all = [
        ("task", task.map(Word::word)),
        ("medication", (treatment.medication != Medication::Unknown).then(|| treatment.medication.word())),
        ("left_lead", lead(treatment.left_lead)),
        ("right_lead", lead(treatment.right_lead)),
        ("quality", verdict.map(Word::word)),
    ];
    let all = all.into_iter().map(|(name, word)| (name, text(word.unwrap_or_default())));
    all.chain(CARE.map(|(name, _)| name).into_iter().zip(care_cells(event))).filter_map(|(name, cell)| match cell {
        Cell::Empty => None,
        Cell::Text(text) => Some(json!({ "code": code(name, ""), "valueString": text })),
        Cell::Number(value) => Some(json!({ "code": code(name, ""), "valueQuantity": { "value": value } })),
    })
}

/// One observation holds what one source said of one event: the measures, a rater's grade, a model's score, a scale.
fn observation(event: &Event, values: &[Value]) -> (String, Json) {
    let first = &values[0];
    let scale = first.name.split(':').next().unwrap_or_default();
    let (mut fields, parts) = match (first.kind, event.task) {
        (Kind::Rating | Kind::ModelScore, _) => (valued(first), &values[..0]),
        (Kind::Attempt, Some(task)) => (
            json!({ "code": code(task.word(), task.word()), "dataAbsentReason": valued(first)["dataAbsentReason"] }),
            &values[..0],
        ),
        (_, Some(task)) => (json!({ "code": code(task.word(), task.word()) }), values),
        (_, None) => (json!({ "code": code(scale, scale) }), values),
    };
    let bounds = first.interval.into_iter().flat_map(|(low, high)| [("low_90", low), ("high_90", high)]);
    let bounds =
        bounds.map(|(name, value)| json!({ "code": code(name, ""), "valueQuantity": quantity(value, first.unit) }));
    fields["component"] = parts.iter().map(valued).chain(bounds).chain(circumstances(event)).collect();
    let site = |side: Side| {
        let code = if side == Side::Left { "7771000" } else { "24028007" };
        json!({ "coding": [{ "system": "http://snomed.info/sct", "code": code }], "text": side })
    };
    fields["bodySite"] = json!(event.side.map(site));
    fields["method"] = json!({ "text": first.version.map(|version| format!("version {version}")) });
    match first.kind {
        Kind::ModelScore => fields["device"] = json!({ "display": first.by }),
        _ => fields["performer"] = json!([{ "display": first.by }]),
    }
    let source = match first.kind {
        Kind::Rating => format!("rating {} {} {:?}", first.name, first.by, first.version),
        Kind::ModelScore => format!("model {}", first.name),
        _ => String::new(),
    };
    (source, fields)
}

pub fn patient(person: &Person) -> Json {
    let fields = json!({
        "identifier": { "system": "urn:tremorlab:patient", "value": person.id },
        "active": true,
        "name": [{ "text": person.details.name }],
        "gender": person.details.sex,
        "birthDate": person.details.born,
    });
    resource("Patient", person, &[], fields)
}

/// The encounter, its observations, and the report that gathers them.
pub fn visit(person: &Person, visit: &Visit) -> Vec<Json> {
    let (subject, day) = (reference(&patient(person)), &visit.day.to_string());
    let class = json!({ "system": format!("{HL7}/v3-ActCode"), "code": "AMB" });
    let fields = json!({ "status": "finished", "class": class, "subject": subject, "period": { "start": day } });
    let mut all = vec![resource("Encounter", person, &[day], fields)];
    let encounter = reference(&all[0]);
    let placed = |kind, parts: &[&str], mut fields: Json, when: &str| {
        (fields["status"], fields["effectiveDateTime"]) = (json!("final"), json!(when));
        (fields["subject"], fields["encounter"]) = (subject.clone(), encounter.clone());
        resource(kind, person, parts, fields)
    };
    let stands_alone = |value: &Value| matches!(value.kind, Kind::Rating | Kind::ModelScore);
    for event in &visit.events {
        for values in event.values.chunk_by(|a, b| !stands_alone(a) && !stands_alone(b)) {
            let (source, fields) = observation(event, values);
            all.push(placed("Observation", &[day, &event.id, &source], fields, &event.when(visit)));
        }
    }
    let results: Vec<Json> = all[1..].iter().map(reference).collect();
    let fields = json!({ "code": code("visit", "Movement measures"), "result": results });
    all.push(placed("DiagnosticReport", &[day], fields, day));
    all
}

/// What takes the place of a resource that was sent and no longer stands. It keeps no value, which may be another's.
pub fn retracted(mut resource: Json) -> Json {
    if resource["resourceType"] == "Patient" {
        resource["active"] = json!(false);
        return resource;
    }
    resource["status"] = json!("entered-in-error");
    let kept = ["resourceType", "meta", "identifier", "status", "class", "code", "subject", "encounter"];
    resource.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| kept.contains(&name.as_str())));
    resource
}

/// One bundle, with a resource on each line.
pub fn write<C: Cohort>(cohort: &C, out: &mut dyn Write) -> Result<(), C::Error> {
    write!(out, r#"{{"resourceType":"Bundle","type":"collection""#)?;
    let mut before = r#","entry":["#;
    cohort.each_visit(|person, own| {
        own.is_first.then(|| patient(person)).into_iter().chain(visit(person, own)).try_for_each(|resource| {
            write!(out, "{}\n{{\"fullUrl\":\"{}\",\"resource\":", std::mem::replace(&mut before, ","), url(&resource))?;
            out.write_all(&serde_json::to_vec(&resource)?)?;
            out.write_all(b"}")
        })
    })?;
    Ok(writeln!(out, "{}}}", if before == "," { "]" } else { "" })?)
}
