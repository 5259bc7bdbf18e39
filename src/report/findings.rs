//! One recording's measures.

use serde_json::{Map, Value, json};

use super::{Section, row};
use crate::domain::text::rounded;
use crate::measure::{Analysis, Reading, catalogue};
use crate::presentation::{describe_finding, describe_issues, describe_missing_reason};

/// The finding in plain words, then the verdict.
pub fn sentences(analysis: &Analysis) -> Vec<String> {
    let quality = format!("Quality: {}. {}", analysis.quality.verdict, describe_issues(&analysis.quality).join(" "));
    vec![describe_finding(analysis), quality.trim_end().into()]
}

pub fn measures(analysis: &Analysis) -> Vec<Section> {
    let line = |Reading { measure, value }: &Reading| match value {
        Ok(value) => row![measure.label, format!("{} {}", rounded(*value), measure.unit)],
        Err(reason) => row![measure.label, format!("- ({})", describe_missing_reason(*reason))],
    };
    let section = |(title, groups): &(&str, &[&[catalogue::Measure]])| {
        Section::new(
            *title,
            analysis
                .readings
                .iter()
                .filter(|reading| groups.iter().any(|group| group.contains(reading.measure)))
                .map(line),
        )
    };
    catalogue::GROUPS.iter().map(section).filter(|section| !section.rows.is_empty()).collect()
}

pub fn json(analysis: &Analysis) -> Map<String, Value> {
    let readings = || analysis.readings.iter().map(|reading| (reading.measure.name.to_owned(), reading.value.as_ref()));
    let measures: Map<_, _> = readings().map(|(name, value)| (name, json!(value.ok()))).collect();
    let absent: Map<_, _> =
        readings().filter_map(|(name, value)| Some((name, json!(describe_missing_reason(*value.err()?))))).collect();
    let (events, others): (Vec<_>, Vec<_>) = analysis
        .series
        .iter()
        .map(|(name, values)| (name.clone(), json!(values)))
        .partition(|(name, _)| name.ends_with("_s"));
    let entries = [
        ("duration_s", json!(analysis.duration_s)),
        ("rate_hz", json!(analysis.rate_hz)),
        (
            "quality",
            json!({
                "verdict": analysis.quality.verdict,
                "reasons": describe_issues(&analysis.quality),
                "codes": analysis.quality.list_codes(),
                "issues": analysis.quality.issues,
            }),
        ),
        ("measures", measures.into()),
        ("absent", absent.into()),
        ("events", Map::from_iter(events).into()),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(others).collect()
}
