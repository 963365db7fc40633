//! The answers of this module as they are written out. Their keys are promised to stay.

use super::{
    Cost, CostlyWord, Diff, Disagreement, Figures, Membership, Mismatch, Overlap, Parts, PortDiff, Stretch, Survey,
    TokenSet, gini, ranking, ratio, verdict,
};
use crate::{
    Tokenizer,
    account::{Account, Remark},
    text::{Sentence, short_names},
    vocab::TokenId,
};
use serde::{Serialize, Serializer};
use std::borrow::Cow;

impl Cost {
    /// Its figures under `tokenizer`'s name, as one flat record.
    pub fn report<'a>(&self, tokenizer: &'a Tokenizer) -> impl Serialize + use<'a> {
        #[derive(Serialize)]
        struct Keys<'a> {
            name: &'a str,
            tokens: usize,
            bytes_per_token: Option<f64>,
            tokens_per_word: Option<f64>,
            unknown: usize,
            fallback: usize,
            round_trips: bool,
            pieces: usize,
            missing_merges: usize,
            split_characters: usize,
            lost_bytes: usize,
            lost_share: f64,
            #[serde(flatten)]
            parts: Parts,
            renyi_efficiency: Option<f64>,
        }
        let Cost { unknown, fallback, round_trips, pieces, missing_merges, split_characters, .. } = *self;
        Keys {
            name: &tokenizer.about().name,
            tokens: self.tokens(),
            bytes_per_token: self.bytes_per_token(),
            tokens_per_word: self.tokens_per_word(),
            unknown,
            fallback,
            round_trips,
            pieces,
            missing_merges,
            split_characters,
            lost_bytes: self.figures.lost,
            lost_share: self.figures.lost_share(),
            parts: self.figures.parts(),
            renyi_efficiency: self.renyi_efficiency(tokenizer),
        }
    }
}

/// A [`Survey`] with its ratios worked out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SurveyReport {
    /// The documents that were counted.
    pub documents: usize,
    /// The documents that failed, and are in no total.
    pub failures: usize,
    /// The bytes of text.
    pub bytes: usize,
    /// The runs of text between ASCII whitespace.
    pub words: usize,
    /// One for each tokenizer.
    pub tokenizers: Vec<TokenizerReport>,
    /// One for each file, or none if there are more than 10,000.
    pub files: Vec<FileReport>,
    /// The files in folders that hold no records with the field.
    pub passed_over: Vec<String>,
    /// Everything that was ignored or respelled, those files included.
    pub ignored: Account,
    /// Of several tokenizers, the index of the cheapest that keeps the text.
    pub best: Option<usize>,
    /// The same in words.
    pub verdict: Option<String>,
    /// The differences that cost the most, in a sample.
    pub costliest: Vec<Stretch>,
    /// The bytes of that sample.
    pub sampled_bytes: usize,
    /// What the totals are broken down by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The parts of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<GroupReport>>,
}

/// What the tokenizers make of part of a corpus.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GroupReport {
    /// The path, extension, script or value that it has in common.
    pub name: String,
    /// The documents that have some of it.
    pub documents: usize,
    /// Its bytes of text.
    pub bytes: usize,
    /// Its tokens under each tokenizer.
    pub tokens: Vec<usize>,
    /// The bytes that each loses.
    pub lost_bytes: Vec<usize>,
    /// The index of the cheapest that keeps the text.
    pub best: Option<usize>,
}

/// What one tokenizer makes of a corpus.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TokenizerReport {
    /// The tokenizer's name.
    pub name: String,
    /// All its tokens.
    pub tokens: usize,
    /// The documents that they are from.
    pub documents: usize,
    /// The bytes of those.
    pub bytes: usize,
    /// Its compression, if there are any tokens.
    pub bytes_per_token: Option<f64>,
    /// Its fertility, if there are any words.
    pub tokens_per_word: Option<f64>,
    /// The unknown tokens.
    pub unknown: usize,
    /// The byte fallback tokens.
    pub fallback: usize,
    /// How many different tokens occur.
    pub vocabulary_used: usize,
    /// How many there are.
    pub vocabulary_size: usize,
    /// The most tokens that a document should have.
    pub context: Option<usize>,
    /// The key and the file that set that limit, unless it was given.
    pub context_source: Option<String>,
    /// The documents that have more.
    pub over_context: Option<usize>,
    /// The tokens of the shortest document.
    pub length_min: usize,
    /// Those of the median one.
    pub length_median: usize,
    /// Those at the 90th percentile.
    pub length_p90: usize,
    /// Those at the 99th.
    pub length_p99: usize,
    /// Those of the longest.
    pub length_max: usize,
    /// The words that waste the most tokens, going by a sample.
    pub approximate_costliest_words: Vec<CostlyWord>,
    /// The bytes of the characters that decoding does not give back.
    pub lost_bytes: usize,
    /// Their share of the text.
    pub lost_share: f64,
    /// Its tokens by what they are spent on.
    #[serde(flatten)]
    pub parts: Parts,
    /// How evenly it uses its vocabulary, from 0 to 1.
    pub renyi_efficiency: Option<f64>,
    /// How unequal the tokens per byte of the groups are, if there are several.
    pub gini: Option<f64>,
}

/// The size of one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// The file.
    pub path: String,
    /// Its bytes of text.
    pub bytes: usize,
    /// Its tokens under each tokenizer.
    pub tokens: Vec<usize>,
}

impl Survey {
    /// Works out the figures of the `tokenizers` that were surveyed. Without a `context`, each has its stated limit.
    pub fn report(&self, tokenizers: &[Tokenizer], context: Option<usize>) -> SurveyReport {
        let Survey { documents, failures, bytes, words, .. } = *self;
        let names = short_names(Vec::from_iter(tokenizers.iter().map(|of| &*of.about().name)));
        let named = names.into_iter().zip(self.stats.iter().map(|stats| Some(stats.figures)));
        let compared = Vec::from_iter(named.filter(|_| tokenizers.len() > 1));
        let best = |figures: &[Figures]| ranking(figures.iter().copied().map(Some)).first().copied();
        let groups = self.groups.iter().map(|group| GroupReport {
            name: group.name.clone(),
            documents: group.documents,
            bytes: group.figures.first().map_or(0, |figures| figures.bytes),
            tokens: group.figures.iter().map(|figures| figures.tokens).collect(),
            lost_bytes: group.figures.iter().map(|figures| figures.lost).collect(),
            best: best(&group.figures),
        });
        let tokenizers = tokenizers.iter().zip(&self.stats).enumerate().map(|(index, (tokenizer, stats))| {
            let context_source = tokenizer.about().max_length_source.as_ref().filter(|_| context.is_none());
            let context = context.or(tokenizer.about().max_length);
            TokenizerReport {
                name: tokenizer.about().name.clone(),
                tokens: stats.tokens,
                documents,
                bytes,
                bytes_per_token: ratio(bytes, stats.tokens),
                tokens_per_word: ratio(stats.tokens, words),
                unknown: stats.unknown,
                fallback: stats.fallback,
                vocabulary_used: stats.distinct,
                vocabulary_size: tokenizer.model().usable_len(),
                context,
                context_source: context_source.map(ToString::to_string),
                over_context: context.map(|limit| stats.lengths.over(limit)),
                length_min: stats.lengths.percentile(0),
                length_median: stats.lengths.percentile(50),
                length_p90: stats.lengths.percentile(90),
                length_p99: stats.lengths.percentile(99),
                length_max: stats.lengths.percentile(100),
                approximate_costliest_words: stats.costliest.clone(),
                lost_bytes: stats.figures.lost,
                lost_share: stats.figures.lost_share(),
                parts: stats.figures.parts(),
                renyi_efficiency: stats.renyi_efficiency,
                gini: gini(&self.groups, index),
            }
        });
        let files = self.files.iter().map(|file| FileReport {
            path: file.place.path.to_string_lossy().into_owned(),
            bytes: file.bytes,
            tokens: file.tokens.clone(),
        });
        let passed_over = self.account.skipped_files().map(str::to_owned).collect();
        SurveyReport {
            documents,
            failures,
            bytes,
            words,
            tokenizers: tokenizers.collect(),
            files: files.collect(),
            passed_over,
            ignored: self.account.clone(),
            best: ranking(compared.iter().map(|&(_, figures)| figures)).first().copied(),
            verdict: verdict(&compared),
            costliest: self.costliest.clone(),
            sampled_bytes: self.sampled_bytes,
            by: self.grouping.as_ref().map(ToString::to_string),
            groups: self.grouping.as_ref().map(|_| groups.collect()),
        }
    }
}

impl Serialize for Overlap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Counts {
            #[serde(skip_serializing_if = "Option::is_none")]
            name: Option<&'static str>,
            shared: usize,
            same_id: usize,
            only_first: usize,
            only_second: usize,
        }
        #[derive(Serialize)]
        struct Keys<'a> {
            tokenizers: [&'a str; 2],
            #[serde(flatten)]
            counts: Counts,
            extender: Option<usize>,
            displaced: Vec<TokenId>,
            conclusion: String,
            scripts: Vec<Counts>,
        }
        let counts = |name, set: &TokenSet| {
            let [shared, same_id, only_first, only_second] = Membership::ALL.map(|each| set.count(each));
            Counts { name, shared, same_id, only_first, only_second }
        };
        let tokenizers = self.tokenizers.each_ref().map(|tokenizer| &*tokenizer.about().name);
        Keys {
            tokenizers,
            counts: counts(None, &self.all),
            extender: self.extender(),
            displaced: self.displaced(),
            conclusion: self.conclusion(tokenizers),
            scripts: self.scripts.iter().map(|set| counts(Some(set.name), set)).collect(),
        }
        .serialize(serializer)
    }
}

#[derive(Default, Serialize)]
struct Example<'a> {
    example: Option<Cow<'a, str>>,
    stage: Option<&'a str>,
    ids: Option<[Option<Vec<i64>>; 2]>,
    flags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conversation: Option<&'a serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    texts: Option<[Option<&'a str>; 2]>,
}

#[derive(Default, Serialize)]
struct DiffKeys<'a> {
    same: bool,
    proved: bool,
    #[serde(flatten)]
    first: Example<'a>,
    tried: usize,
    others: Vec<Example<'a>>,
    differences: &'a [Sentence],
    notes: &'a [Sentence],
    ignored: Vec<SidedRemark<'a>>,
}

#[derive(Serialize)]
struct SidedRemark<'a> {
    /// 0 for the first tokenizer, and 1 for the second.
    tokenizer: usize,
    #[serde(flatten)]
    remark: &'a Remark,
}

fn both_ids<E>(ids: &[Result<Vec<TokenId>, E>; 2]) -> Option<[Option<Vec<i64>>; 2]> {
    Some(ids.each_ref().map(|ids| Some(ids.as_ref().ok()?.iter().copied().map(i64::from).collect())))
}

impl<'a> From<&'a Disagreement> for Example<'a> {
    fn from(found: &'a Disagreement) -> Self {
        let example = Some(found.text.as_str().into());
        let stage = Some(found.stage.name());
        Example { example, stage, ids: both_ids(&found.ids), flags: Some(found.flags()), ..Example::default() }
    }
}

impl<'a> From<&'a Mismatch> for Example<'a> {
    fn from(found: &'a Mismatch) -> Self {
        let common = Example { stage: Some(found.stage()), flags: Some(Vec::new()), ..Example::default() };
        match found {
            Mismatch::Chat { conversation, texts } => Example {
                example: Some(conversation.to_string().into()),
                conversation: Some(conversation),
                texts: Some(texts.each_ref().map(|text| text.as_deref().ok())),
                ..common
            },
            Mismatch::Setting { name, .. } => Example { example: Some((*name).into()), ..common },
            Mismatch::SpecialIds { role, ids } => {
                Example { example: Some(role.into()), ids: Some(ids.clone().map(Some)), ..common }
            }
        }
    }
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut examples =
            self.disagreements.iter().map(Example::from).chain(self.mismatches.iter().map(Example::from));
        DiffKeys {
            same: self.is_same(),
            proved: self.is_proved,
            first: examples.next().unwrap_or_default(),
            tried: self.tried,
            others: examples.collect(),
            differences: &self.differences,
            notes: &self.notes,
            ignored: (0..2)
                .flat_map(|tokenizer| {
                    self.accounts[tokenizer].iter().map(move |remark| SidedRemark { tokenizer, remark })
                })
                .collect(),
        }
        .serialize(serializer)
    }
}

/// With the keys of a [`Diff`].
impl Serialize for PortDiff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let first = self.disagreement.as_ref().map_or_else(Example::default, |(text, ids)| Example {
            example: Some(text.into()),
            ids: both_ids(ids),
            ..Example::default()
        });
        DiffKeys { same: self.disagreement.is_none(), first, tried: self.tried, ..DiffKeys::default() }
            .serialize(serializer)
    }
}
