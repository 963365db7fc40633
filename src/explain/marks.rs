//! What each stage of the pipeline changed, inserted or dropped.

use crate::{
    model::Role,
    pipeline::{Part, Stage, Stages},
    text::char_ranges,
    vocab::TokenId,
};
use std::ops::Range;

/// What a stage did to some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Passed it on.
    Kept,
    /// Rewrote it.
    Changed,
    /// Made it from nothing.
    Inserted,
    /// Left it out.
    Dropped,
}

/// Some text, and what one stage did to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fragment {
    /// The text after the stage, or before it if it was dropped.
    pub bytes: Vec<u8>,
    /// Its bytes in the original text.
    pub source: Range<usize>,
    /// What happened to it.
    pub change: Change,
}

/// A [`Part`] with its changes marked, or text that was dropped between two parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkedPart {
    /// Its text.
    pub fragments: Vec<Fragment>,
    /// Its token, once it has one.
    pub id: Option<TokenId>,
    /// Whether this stage is the one that gave it its token.
    pub is_new_token: bool,
    /// The input that it belongs to.
    pub role: Role,
    /// The type id that the template gives it.
    pub type_id: u32,
}

/// The output of `stage`, marked against the output of the stage before.
pub fn mark_stage(stages: &Stages, stage: Stage) -> Vec<MarkedPart> {
    let previous =
        Stage::ALL.iter().copied().take_while(|&earlier| earlier < stage).last().map(|earlier| stages.after(earlier));
    let mut marked = Vec::new();
    let mut seen = Vec::new();
    for section in stages.after(stage).chunk_by(|a, b| a.role == b.role) {
        seen.push(section[0].role);
        mark_section(section[0].role, previous, section, &mut marked);
    }
    // A text that this stage dropped entirely has no section.
    for role in [Role::Text, Role::Pair].into_iter().filter(|role| !seen.contains(role)) {
        mark_section(role, previous, &[], &mut marked);
    }
    marked
}

/// The characters of a part, joined where several stand for one source.
fn units(part: &Part) -> Vec<Fragment> {
    let mut units: Vec<Fragment> = Vec::new();
    for range in char_ranges(&part.bytes) {
        let source = part.sources[range.start].start..part.sources[range.end - 1].end;
        match units.last_mut() {
            Some(last) if last.source == source => last.bytes.extend(&part.bytes[range]),
            _ => units.push(Fragment { bytes: part.bytes[range].to_vec(), source, change: Change::Kept }),
        }
    }
    units
}

fn mark_section(role: Role, previous: Option<&[Part]>, parts: &[Part], marked: &mut Vec<MarkedPart>) {
    let earlier: Vec<&Part> = previous.unwrap_or(parts).iter().filter(|part| part.role == role).collect();
    let before: Vec<Fragment> = earlier.iter().flat_map(|part| units(part)).collect();
    let mut next = 0;
    let mut dropped_before = |source: usize, covered: usize| {
        let passed = before[next..].iter().take_while(|unit| unit.source.end <= source).count();
        next += passed;
        let dropped =
            before[next - passed..next].iter().filter(|unit| unit.source.start >= covered && !unit.source.is_empty());
        dropped.map(|unit| Fragment { change: Change::Dropped, ..unit.clone() }).collect::<Vec<_>>()
    };
    let gap = |fragments: Vec<Fragment>| {
        (!fragments.is_empty()).then_some(MarkedPart { fragments, id: None, is_new_token: false, role, type_id: 0 })
    };

    let mut covered = 0;
    for part in parts {
        marked.extend(gap(dropped_before(part.source().start, covered)));
        let mut fragments = Vec::new();
        for mut unit in units(part) {
            fragments.extend(dropped_before(unit.source.start, covered));
            covered = covered.max(unit.source.end);
            unit.change = change_of(&unit, &before);
            fragments.push(unit);
        }
        let is_new_token = part.id.is_some()
            && (previous.is_none() || !earlier.iter().any(|old| old.id == part.id && old.source() == part.source()));
        marked.push(MarkedPart { fragments, id: part.id, is_new_token, role, type_id: part.type_id });
    }
    marked.extend(gap(dropped_before(usize::MAX, covered)));
}

fn change_of(unit: &Fragment, before: &[Fragment]) -> Change {
    let first = before.partition_point(|old| old.source.end < unit.source.start);
    let mut nearby = before[first..].iter().take_while(|old| old.source.start <= unit.source.end);
    let holds = |old: &Fragment| {
        let within = old.source.start <= unit.source.start
            && unit.source.end <= old.source.end
            && old.source.is_empty() == unit.source.is_empty();
        within && memchr::memmem::find(&old.bytes, &unit.bytes).is_some()
    };
    if nearby.any(holds) {
        Change::Kept
    } else if unit.source.is_empty() {
        Change::Inserted
    } else {
        Change::Changed
    }
}
