//! Rating scales, read from data files. They hold item numbers, neutral labels and ranges, never licensed wording.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Side, Task};

/// The definitions that every new registry starts with.
pub const BUILT_IN: [&str; 8] = [
    include_str!("scales/tremor_score.toml"),
    include_str!("scales/mds_updrs3.toml"),
    include_str!("scales/updrs3.toml"),
    include_str!("scales/ftm.toml"),
    include_str!("scales/tetras.toml"),
    include_str!("scales/tetras_adl.toml"),
    include_str!("scales/bain_findley.toml"),
    include_str!("scales/hoehn_yahr.toml"),
];

#[derive(Debug, thiserror::Error)]
pub enum ScaleError {
    #[error("the scale file cannot be read: {0}")]
    Syntax(#[from] toml::de::Error),
    #[error("the scale file needs correcting: {0}")]
    Invalid(String),
    #[error("{scale} has no item \"{item}\"; its items are {known}")]
    NoItem { scale: String, item: String, known: String },
    #[error("{value} is not a grade of item {item}, which takes {grades}")]
    NoGrade { value: f64, item: String, grades: String },
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    pub id: String,
    pub version: u32,
    pub name: String,
    /// A total is prorated over at most this many missing fields, and withheld beyond.
    #[serde(default)]
    pub most_missing: usize,
    pub items: Vec<Item>,
    #[serde(default)]
    pub subscores: Vec<Subscore>,
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub id: String,
    pub label: String,
    /// One field for each; a site that starts with `right` or `left` is on that side.
    #[serde(default)]
    pub sites: Vec<String>,
    /// Whole grades run from 0 to this.
    #[serde(default = "four")]
    pub top: u8,
    /// The whole grades that also have a half grade above them.
    #[serde(default)]
    pub halves: Vec<u8>,
    /// The tasks whose recordings show this item, so that it can be rated blind.
    #[serde(default)]
    pub shown_by: Vec<Task>,
}

fn four() -> u8 {
    4
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Subscore {
    pub name: String,
    pub items: Vec<String>,
}

/// One box of the form: an item at one site.
#[derive(Clone, Debug, PartialEq)]
pub struct Field<'a> {
    /// The item's id, with a letter where it has several sites: `3.3b`.
    pub id: String,
    pub item: &'a Item,
    pub site: &'a str,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Total {
    pub name: String,
    /// `None` when more fields are missing than the scale allows.
    pub points: Option<f64>,
    pub top: f64,
    pub missing: usize,
}

impl Scale {
    pub fn parse(definition: &str) -> Result<Self, ScaleError> {
        let scale: Self = toml::from_str(definition)?;
        scale.fault().map_or(Ok(scale), |fault| Err(ScaleError::Invalid(fault)))
    }

    fn fault(&self) -> Option<String> {
        let is_id = |id: &str| !id.is_empty() && id.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '.'));
        if let Some(id) = self.items.iter().map(|item| &item.id).chain([&self.id]).find(|id| !is_id(id)) {
            return Some(format!("the id \"{id}\" may hold only lower-case letters, digits, _ and ."));
        }
        let is_sound = |item: &&Item| {
            (1..=10).contains(&item.top) && item.sites.len() <= 26 && item.halves.iter().all(|half| *half < item.top)
        };
        if let Some(item) = self.items.iter().find(|item| !is_sound(item)) {
            return Some(format!(
                "item {} needs a top grade of 1 to 10, halves below it and at most 26 sites",
                item.id
            ));
        }
        let fields = self.fields();
        if fields.len() <= self.most_missing {
            return Some("it needs more fields than `most_missing`".into());
        }
        let (mut items, mut boxes) = (HashSet::new(), HashSet::new());
        let twice = self.items.iter().map(|item| &item.id).find(|id| !items.insert(*id));
        if let Some(id) = twice.or_else(|| fields.iter().map(|field| &field.id).find(|id| !boxes.insert(*id))) {
            return Some(format!("the id {id} is used twice"));
        }
        let unknown = self.subscores.iter().flat_map(|subscore| &subscore.items).find(|id| self.item(id).is_err());
        unknown.map(|id| format!("a subscore names item {id}, which is not in `items`"))
    }

    pub fn fields(&self) -> Vec<Field<'_>> {
        self.items.iter().flat_map(Item::fields).collect()
    }

    /// The item with this id. An empty id names the item of a one-item scale.
    pub fn item(&self, id: &str) -> Result<&Item, ScaleError> {
        let named = |item: &&Item| item.id.eq_ignore_ascii_case(id) || (id.is_empty() && self.items.len() == 1);
        self.items.iter().find(named).ok_or_else(|| ScaleError::NoItem {
            scale: self.id.clone(),
            item: id.into(),
            known: self.items.iter().map(|item| item.id.as_str()).collect::<Vec<_>>().join(", "),
        })
    }

    /// By field id, from one value for each of [`Self::fields`].
    pub fn by_field(&self, values: &[Option<f64>]) -> BTreeMap<String, f64> {
        self.fields().into_iter().zip(values).filter_map(|(field, value)| Some((field.id, (*value)?))).collect()
    }

    /// The subscores, then the total, of one value for each of [`Self::fields`].
    pub fn totals(&self, values: &[Option<f64>]) -> Vec<Total> {
        let fields = self.fields();
        let sum = |name: &str, counts: &dyn Fn(&Item) -> bool, most_missing: usize| {
            let (mut points, mut top, mut scored_top, mut missing) = (0.0, 0.0, 0.0, 0);
            for (field, value) in fields.iter().zip(values).filter(|(field, _)| counts(field.item)) {
                let field_top = f64::from(field.item.top);
                top += field_top;
                match value {
                    Some(value) => (points, scored_top) = (points + value, scored_top + field_top),
                    None => missing += 1,
                }
            }
            let points = (missing <= most_missing && scored_top > 0.0).then(|| points * top / scored_top);
            Total { name: name.into(), points, top, missing }
        };
        let parts = self.subscores.iter().map(|part| sum(&part.name, &|item| part.items.contains(&item.id), 0));
        parts.chain([sum("Total", &|_| true, self.most_missing)]).collect()
    }
}

impl Item {
    pub fn fields(&self) -> Vec<Field<'_>> {
        if self.sites.is_empty() {
            return vec![Field { id: self.id.clone(), item: self, site: "" }];
        }
        let lettered = self.sites.iter().zip('a'..='z');
        lettered.map(|(site, letter)| Field { id: format!("{}{letter}", self.id), item: self, site }).collect()
    }

    /// The field that speaks of a recording from this side: the first on that side, or else on neither.
    pub fn field_for(&self, side: Side) -> Option<Field<'_>> {
        let on = |side| self.fields().into_iter().find(|field| field.side() == side);
        on(Some(side)).or_else(|| on(None))
    }

    pub fn grades(&self) -> Vec<f64> {
        let half = |whole: u8| self.halves.contains(&whole).then(|| f64::from(whole) + 0.5);
        (0..=self.top).flat_map(|whole| [Some(f64::from(whole)), half(whole)]).flatten().collect()
    }

    pub fn check(&self, value: f64) -> Result<f64, ScaleError> {
        let refusal = || ScaleError::NoGrade { value, item: self.id.clone(), grades: self.grades_in_words() };
        self.grades().into_iter().find(|grade| *grade == value).ok_or_else(refusal)
    }

    pub fn grades_in_words(&self) -> String {
        self.grades().iter().map(f64::to_string).collect::<Vec<_>>().join(", ")
    }

    /// Two raters who differ by more than this call for a third: 2 on 0-10, 1 on 0-4.
    pub fn tolerated_difference(&self) -> f64 {
        (f64::from(self.top) / 5.0).round().max(1.0)
    }
}

impl Field<'_> {
    pub fn side(&self) -> Option<Side> {
        self.site.split([' ', ',']).next()?.parse().ok()
    }

    pub fn label(&self) -> String {
        if self.site.is_empty() { self.item.label.clone() } else { format!("{}, {}", self.item.label, self.site) }
    }
}

impl fmt::Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.points, self.missing) {
            (Some(points), 0) => write!(f, "{points}/{}", self.top),
            (Some(points), _) => write!(f, "{points:.1}/{} prorated", self.top),
            (None, missing) => write!(f, "{missing} missing"),
        }
    }
}

/// What is rated or learnt, written `SCALE` or `SCALE:ITEM`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Target {
    pub scale: String,
    /// Empty for a one-item scale.
    pub item: String,
}

impl Target {
    /// The scale of the standing round.
    pub fn usual() -> Self {
        Self { scale: "tremor_score".into(), item: String::new() }
    }

    /// Whether it is the patient's group, and no scale.
    pub fn is_group(&self) -> bool {
        self.scale == "group"
    }

    /// The one spelling that is stored and compared.
    pub fn of(scale: &Scale, item: &Item) -> Self {
        Self { scale: scale.id.clone(), item: if scale.items.len() == 1 { String::new() } else { item.id.clone() } }
    }
}

impl From<String> for Target {
    fn from(text: String) -> Self {
        let (scale, item) = text.split_once(':').unwrap_or((&text, ""));
        Self { scale: scale.trim().to_lowercase(), item: item.trim().to_lowercase() }
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.item.is_empty() { f.pad(&self.scale) } else { f.pad(&format!("{}:{}", self.scale, self.item)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built_in(id: &str) -> Scale {
        BUILT_IN.iter().map(|text| Scale::parse(text).unwrap()).find(|scale| scale.id == id).unwrap()
    }

    #[test]
    fn built_in_scales_have_their_published_sizes() {
        let published: [(&str, usize, &[f64]); 8] = [
            ("tremor_score", 2, &[20.0]),
            ("mds_updrs3", 33, &[40.0, 20.0, 44.0, 28.0, 132.0]),
            ("updrs3", 27, &[20.0, 8.0, 108.0]),
            ("ftm", 36, &[80.0, 36.0, 28.0, 144.0]),
            ("tetras", 16, &[24.0, 64.0]),
            ("tetras_adl", 12, &[48.0]),
            ("bain_findley", 2, &[20.0]),
            ("hoehn_yahr", 1, &[5.0]),
        ];
        for (id, fields, tops) in published {
            let scale = built_in(id);
            assert_eq!(scale.fields().len(), fields, "{id}");
            assert_eq!(scale.totals(&vec![None; fields]).iter().map(|total| total.top).collect::<Vec<_>>(), tops);
        }
        assert_eq!(built_in("hoehn_yahr").items[0].grades(), [0.0, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0]);
    }

    #[test]
    fn a_total_is_prorated_over_three_missing_fields_and_withheld_over_four() {
        let scale = built_in("mds_updrs3");
        let mut values = [vec![Some(2.0); 10], vec![Some(1.0); 20], vec![None; 3]].concat();
        assert_eq!(scale.totals(&values).last().unwrap().to_string(), "44.0/132 prorated");
        values[0] = None;
        assert_eq!(scale.totals(&values).last().unwrap().points, None);
    }

    #[test]
    fn a_recording_is_spoken_of_by_the_field_on_its_side() {
        let scale = built_in("mds_updrs3");
        assert_eq!(scale.item("3.17").unwrap().field_for(Side::Left).unwrap().id, "3.17b");
        assert_eq!(scale.item("3.1").unwrap().field_for(Side::Left).unwrap().id, "3.1");
        assert!(built_in("ftm").item("5").unwrap().field_for(Side::Left).is_none());
    }

    #[test]
    fn a_faulty_definition_is_named() {
        let with = |items| Scale::parse(&format!("id='own'\nversion=1\nname='Own'\nitems=[{items}]")).unwrap_err();
        assert!(with("{id='1',label='a'},{id='1',label='b'}").to_string().contains("used twice"));
        assert!(with("{id='1',label='a',top=40}").to_string().contains("top grade"));
        assert!(with("{id='1',label='a',tpo=4}").to_string().contains("tpo"));
    }
}
