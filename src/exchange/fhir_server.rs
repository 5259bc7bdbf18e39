//! Sends resources to a FHIR server, as conditional updates.

use std::collections::HashMap;

use std::net::IpAddr;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use zeroize::Zeroizing;

use super::fhir;

const ATTEMPTS: u32 = 5;
const LONGEST_PAUSE_S: u64 = 60;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("give the server's base address, such as https://fhir.example/r4, with no password or query in it")]
    Address,
    #[error("plain HTTP would show patients' data to the network; give an https address")]
    Unencrypted,
    /// Nothing else would get through either.
    #[error("{0}")]
    Server(String),
    /// Of this one resource.
    #[error("{0}")]
    Refused(String),
}

pub struct Server {
    pub base: String,
    agent: ureq::Agent,
    token: Option<Zeroizing<String>>,
}

/// What the server's `OperationOutcome` says.
fn complaint(outcome: &Value) -> String {
    let issues = outcome["issue"].as_array().into_iter().flatten();
    let words = issues.filter_map(|issue| issue["diagnostics"].as_str().or(issue["details"]["text"].as_str()));
    words.collect::<Vec<_>>().join("; ").chars().take(300).collect()
}

/// Turns references by identifier into the server's own ids.
fn resolve(json: &mut Value, ids: &HashMap<String, String>) {
    if let Some(id) = json["reference"].as_str().and_then(|url| ids.get(url)) {
        json["reference"] = id.as_str().into();
    }
    match json {
        Value::Object(fields) => fields.values_mut().for_each(|field| resolve(field, ids)),
        Value::Array(items) => items.iter_mut().for_each(|item| resolve(item, ids)),
        _ => {}
    }
}

impl Server {
    pub fn new(address: &str, token: Option<Zeroizing<String>>, timeout: Duration) -> Result<Self, Failure> {
        let base = address.trim().trim_end_matches('/');
        let uri: Uri = base.parse().ok().filter(|_| !base.contains(['@', '?', '#'])).ok_or(Failure::Address)?;
        let host = uri.host().ok_or(Failure::Address)?.trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        match uri.scheme_str() {
            Some("http") if !is_loopback => return Err(Failure::Unencrypted),
            Some("http" | "https") => {}
            _ => return Err(Failure::Address),
        }
        let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier);
        // A redirect, or a proxy for loopback, would take the data where the admin did not send it.
        let config = ureq::Agent::config_builder()
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback))
            .http_status_as_error(false)
            .timeout_global(Some(timeout))
            .tls_config(tls.build());
        Ok(Self { base: base.into(), agent: config.build().into(), token })
    }

    /// The status, the pause that the server asks for, and its answer.
    fn put(&self, query: &str, body: &[u8]) -> Result<(u16, Option<u64>, Value), ureq::Error> {
        let fhir = "application/fhir+json";
        let mut request = self.agent.put(format!("{}/{query}", self.base)).content_type(fhir).header("Accept", fhir);
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let mut response = request.header("Prefer", "return=representation").send(body)?;
        let pause_s = response.headers().get("Retry-After").and_then(|value| value.to_str().ok()?.parse().ok());
        let answer = serde_json::from_slice(&response.body_mut().read_to_vec()?).unwrap_or_default();
        Ok((response.status().as_u16(), pause_s, answer))
    }

    /// Each may refer only to those before it. They go singly, since servers limit a transaction to as few as eight.
    pub fn send(&self, resources: Vec<Value>) -> Result<(), Failure> {
        let mut ids = HashMap::new();
        for mut resource in resources {
            resolve(&mut resource, &ids);
            ids.insert(fhir::url(&resource).to_owned(), self.update(&resource)?);
        }
        Ok(())
    }

    /// Gives the reference to it on the server. Tries again after a time-out, 429 or 5xx.
    fn update(&self, resource: &Value) -> Result<String, Failure> {
        let (kind, body, mut attempt) =
            (resource["resourceType"].as_str().unwrap_or_default(), resource.to_string(), 0);
        let query = format!("{kind}?identifier={}%7C{}", fhir::URIS, fhir::url(resource));
        loop {
            attempt += 1;
            let (problem, pause_s) = match self.put(&query, body.as_bytes()) {
                // A proxy's sign-in page answers 200 too.
                Ok((200..300, _, answer)) => {
                    let id = answer["id"].as_str().filter(|_| answer["resourceType"] == kind);
                    let foreign = || Failure::Server("it does not answer with the resource; check the address".into());
                    return id.map(|id| format!("{kind}/{id}")).ok_or_else(foreign);
                }
                Ok((status @ (408 | 429 | 500..), pause_s, _)) => (format!("it answers {status}"), pause_s),
                Ok((status @ (400 | 409 | 412 | 413 | 422), _, answer)) => {
                    return Err(Failure::Refused(format!("{status} {}", complaint(&answer))));
                }
                Ok((status, ..)) => {
                    return Err(Failure::Server(format!("it answers {status}; check the address and the token")));
                }
                Err(error @ (ureq::Error::Timeout(_) | ureq::Error::Io(_))) => (error.to_string(), None),
                Err(error) => return Err(Failure::Server(error.to_string())),
            };
            if attempt == ATTEMPTS {
                return Err(Failure::Server(format!("{problem}, after {ATTEMPTS} tries")));
            }
            std::thread::sleep(Duration::from_secs(pause_s.unwrap_or(1 << (attempt - 1)).min(LONGEST_PAUSE_S)));
        }
    }
}

#[test]
fn plain_http_is_for_loopback_alone() {
    let is_taken = |address: &str| Server::new(address, None, Duration::ZERO).is_ok();
    assert!(
        ["https://fhir.example/r4/", "http://127.0.0.1:80", "http://[::1]/", "http://localhost"].map(is_taken)
            == [true; 4]
    );
    let refused =
        ["http://fhir.example", "http://127.0.0.1.example", "http://localhost@fhir.example", "ftp://localhost", ""];
    assert_eq!(refused.map(is_taken), [false; 5]);
}
