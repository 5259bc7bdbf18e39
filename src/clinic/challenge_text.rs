//! A levodopa challenge as text, charts and JSON.

use serde_json::{Value, json};

use super::History;
use crate::care::Level;
use crate::care::challenge::{Dose, Endpoint, Phase, Repeat, Response};
use crate::domain::dates::format_moment;
use crate::domain::now;
use crate::domain::text::counted;
use crate::figure::{Figure, charts};
use crate::registry::StoredChallenge;
use crate::report::{Section, headed, or_dash, row};

fn format_endpoint(endpoint: &Endpoint) -> String {
    match endpoint {
        Endpoint::ScaleTotal { scale_id } => scale_id.clone(),
        Endpoint::TremorSubscore { scale_id } => format!("{scale_id}, tremor"),
        Endpoint::Measure { task, side, tracked } => format!("{side} {task}, {}", tracked.unit()),
    }
}

fn format_improvement(repeat: &Repeat) -> String {
    match (repeat.improvement_pct, repeat.baseline, repeat.value) {
        (None, ..) => "not assessable".into(),
        (Some(pct), _, Level::Below(_)) => format!("at least {pct:.1}%"),
        (Some(pct), Level::Below(_), _) => format!("at most {pct:.1}%"),
        (Some(pct), ..) => format!("{pct:.1}%"),
    }
}

fn format_best_row(response: &Response, dose: &Dose) -> Vec<String> {
    let best = response.find_best();
    let improvement = match best {
        Some(best) => format_improvement(best),
        None if response.repeats.is_empty() => "no repeat yet".into(),
        None => "not assessable".into(),
    };
    let verdict = match response.meets_threshold(dose) {
        Some(is_met) => format!("{}% threshold {}", dose.threshold_pct, if is_met { "met" } else { "not met" }),
        None => String::new(),
    };
    row![format_endpoint(&response.endpoint), improvement, or_dash(best.map(|best| best.minutes)), verdict]
}

fn repeat_to_json(repeat: &Repeat) -> Value {
    let get_size = |level| if let Level::Size(size) = level { Some(size) } else { None };
    let get_limit = |level| if let Level::Below(limit) = level { Some(limit) } else { None };
    json!({
        "minutes": repeat.minutes,
        "baseline": get_size(repeat.baseline),
        "baseline_below": get_limit(repeat.baseline),
        "value": get_size(repeat.value),
        "value_below": get_limit(repeat.value),
        "improvement_pct": repeat.improvement_pct,
        "is_bound": get_limit(repeat.baseline).or(get_limit(repeat.value)).is_some(),
    })
}

impl History {
    fn describe_schedule(&self, challenge: &StoredChallenge) -> Vec<String> {
        let dose = &challenge.dose;
        let next = match dose.next_due(challenge.latest).filter(|_| !challenge.is_ended) {
            Some((minutes, due)) => {
                let state = if due <= now() { "DUE since" } else { "at" };
                format!("The {minutes} min repeat is {state} {}.", due.format("%H:%M"))
            }
            None => "No repeat is left.".into(),
        };
        let minutes: Vec<String> = dose.minutes.iter().map(u32::to_string).collect();
        let mut sentences = vec![format!("Planned at {} min. {next}", minutes.join(", "))];
        if let Some(washout) = self.get_washout(challenge) {
            sentences.push(format!("Washout: {:.1} h since the last regular dose.", washout.as_seconds_f64() / 3600.0));
        }
        let recording_times = self.entries.iter().map(|entry| entry.recording.context.at);
        let times = recording_times.chain(self.forms.iter().map(|form| form.assessment.content.at));
        let early_count = times.filter(|at| dose.get_phase(*at) == Phase::Latency).count();
        if early_count > 0 {
            let (results, onset_minutes) = (counted(early_count, "result"), dose.get_onset_minutes());
            sentences.push(format!("Not counted as a repeat: {results} within {onset_minutes} min of the dose."));
        }
        sentences
    }

    pub fn challenge_sections(&self, challenge: &StoredChallenge) -> Vec<Section> {
        let dose = &challenge.dose;
        let responses = self.compute_responses(challenge.visit, dose);
        let best_rows = responses.iter().map(|response| format_best_row(response, dose)).collect();
        let mut course_rows = Vec::new();
        for Response { endpoint, repeats } in &responses {
            course_rows.extend(repeats.iter().map(|repeat| {
                row![
                    format_endpoint(endpoint),
                    repeat.minutes,
                    repeat.baseline,
                    repeat.value,
                    format_improvement(repeat)
                ]
            }));
        }
        let title = format!("Challenge with {} mg of {}, {}", dose.mg, dose.drug, format_moment(dose.at));
        let sections = [
            Some(Section::new(title, self.describe_schedule(challenge).into_iter().map(|sentence| vec![sentence]))),
            headed("Best improvement", row!["", "", "At min", ""], best_rows),
            headed("Time course", row!["", "Min", "Baseline", "Repeat", "Improvement"], course_rows),
        ];
        sections.into_iter().flatten().collect()
    }

    pub fn challenge_charts(&self, challenge: &StoredChallenge) -> Vec<Figure> {
        let chart = |response: &Response| {
            let points =
                response.repeats.iter().filter_map(|repeat| Some((repeat.minutes as f64, repeat.improvement_pct?)));
            let points = [(0.0, 0.0)].into_iter().chain(points).collect();
            charts::time_course(
                &format_endpoint(&response.endpoint),
                points,
                response.get_threshold_pct(&challenge.dose),
            )
        };
        let responses = self.compute_responses(challenge.visit, &challenge.dose);
        responses.iter().filter(|response| response.find_best().is_some()).map(chart).collect()
    }

    pub fn challenge_json(&self, challenge: &StoredChallenge) -> Value {
        let to_json = |response: &Response| {
            json!({
                "name": format_endpoint(&response.endpoint),
                "repeats": Value::from_iter(response.repeats.iter().map(repeat_to_json)),
                "best": response.find_best().map(repeat_to_json),
                "meets_threshold": response.meets_threshold(&challenge.dose),
            })
        };
        json!({
            "dose": challenge.dose,
            "washout_h": self.get_washout(challenge).map(|washout| washout.as_seconds_f64() / 3600.0),
            "responses": Value::from_iter(self.compute_responses(challenge.visit, &challenge.dose).iter().map(to_json)),
        })
    }
}
