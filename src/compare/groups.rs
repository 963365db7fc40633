//! A corpus's totals broken down by file, extension, script or a field.

use super::{Figures, figures::add_each, ranking, spread};
use crate::corpus::{Fields, Place, format_extension};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer, ser::SerializeMap};
use std::{convert::Infallible, fmt, str::FromStr};

/// Further groups are counted as one.
const MAX_GROUPS: usize = 10_000;
const OTHERS: &str = "(others)";
const NONE: &str = "(none)";
const MAX_NAME_LEN: usize = 256;
const WORST_DOCUMENTS: usize = 20;

/// What to break totals down by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// The path of a document's file.
    File,
    /// Its extension, within any compression.
    Extension,
    /// The Unicode script of each run of text. Spaces, digits and symbols go with the letters before them.
    Script,
    /// The value of a record's field.
    Field(String),
}

/// `file`, `extension`, `script`, or else a field. `field:file` is the field of that name.
impl FromStr for Grouping {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(match name {
            "file" => Grouping::File,
            "extension" => Grouping::Extension,
            "script" => Grouping::Script,
            _ => Grouping::Field(name.strip_prefix("field:").unwrap_or(name).to_owned()),
        })
    }
}

impl fmt::Display for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Grouping::File => f.write_str("file"),
            Grouping::Extension => f.write_str("extension"),
            Grouping::Script => f.write_str("script"),
            Grouping::Field(name) if name.parse().as_ref() == Ok(self) => f.write_str(name),
            Grouping::Field(name) => write!(f, "field:{name}"),
        }
    }
}

impl Grouping {
    /// The group of a record, if that is what its fields decide.
    pub(super) fn name_in(&self, fields: &Fields<'_>) -> Option<String> {
        let Grouping::Field(field) = self else { return None };
        let mut name = fields.take(field).map(|json| fields.text(field).unwrap_or_else(|_| json.to_owned()))?;
        name.truncate(crate::text::floor_char(&name, MAX_NAME_LEN));
        Some(name).filter(|name| !name.is_empty())
    }

    /// The group of a whole document.
    pub(super) fn name_of(&self, place: &Place, in_record: Option<String>) -> String {
        match self {
            Grouping::File => Some(Place::of_file(place.path.clone()).to_string()),
            Grouping::Extension => Some(format_extension(&place.path)).filter(|name| !name.is_empty()),
            _ => in_record,
        }
        .unwrap_or_else(|| NONE.to_owned())
    }
}

/// Some of a corpus's text.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// The path, extension, script or value that it has in common.
    pub name: String,
    /// The documents that have some of it.
    pub documents: usize,
    /// One for each tokenizer.
    #[serde(flatten, serialize_with = "by_tokenizer")]
    pub figures: Vec<Figures>,
    /// The documents on which the tokenizers are the most tokens apart, from the worst.
    #[serde(skip)]
    pub worst: Vec<DocumentCost>,
}

/// What a group has of one document.
#[derive(Clone, Debug)]
pub struct DocumentCost {
    /// The document.
    pub place: Place,
    /// One for each tokenizer.
    pub figures: Vec<Figures>,
}

fn gap(figures: &[Figures]) -> usize {
    spread(figures.iter().map(|figures| figures.tokens))
}

/// The place of each group among those of a survey.
#[derive(Default)]
pub(super) struct GroupIndex(FxHashMap<String, usize>);

impl GroupIndex {
    pub fn add(&mut self, groups: &mut Vec<Group>, name: &str, place: &Place, figures: &[Figures]) {
        let name = if groups.len() < MAX_GROUPS || self.0.contains_key(name) { name } else { OTHERS };
        let index = self.0.get(name).copied().unwrap_or_else(|| {
            let figures = vec![Figures::default(); figures.len()];
            groups.push(Group { name: name.to_owned(), documents: 0, figures, worst: Vec::new() });
            *self.0.entry(name.to_owned()).or_insert(groups.len() - 1)
        });
        let group = &mut groups[index];
        group.documents += 1;
        add_each(&mut group.figures, figures);
        let rank = group.worst.partition_point(|known| gap(&known.figures) >= gap(figures));
        if rank < WORST_DOCUMENTS {
            group.worst.truncate(WORST_DOCUMENTS - 1);
            group.worst.insert(rank, DocumentCost { place: place.clone(), figures: figures.to_vec() });
        }
    }
}

/// How unequal the groups' tokens per byte are under one tokenizer: 0 if all are the same, and below 1.
pub fn gini(groups: &[Group], tokenizer: usize) -> Option<f64> {
    let figures = groups.iter().filter_map(|group| group.figures.get(tokenizer)).filter(|figures| figures.bytes > 0);
    let mut costs: Vec<_> = figures.map(|figures| figures.tokens as f64 / figures.bytes as f64).collect();
    costs.sort_by(f64::total_cmp);
    let count = costs.len() as f64;
    let sum = costs.iter().sum::<f64>();
    let weighted: f64 = (1..).zip(&costs).map(|(rank, cost)| (2.0 * f64::from(rank) - count - 1.0) * cost).sum();
    (costs.len() > 1 && sum > 0.0).then(|| (weighted / (count * sum)).max(0.0))
}

fn by_tokenizer<S: Serializer>(figures: &[Figures], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("bytes", &figures.first().map_or(0, |figures| figures.bytes))?;
    map.serialize_entry("tokens", &Vec::from_iter(figures.iter().map(|figures| figures.tokens)))?;
    map.serialize_entry("lost_bytes", &Vec::from_iter(figures.iter().map(|figures| figures.lost)))?;
    map.serialize_entry("best", &ranking(figures.iter().copied().map(Some)).first())?;
    map.end()
}
