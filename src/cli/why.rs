//! `mergewalk why`

use super::{
    Status,
    aligned::print_ids,
    args::{Format, SpecialTokens, Tokenizers},
    decode::ensure_text_within,
    input::Text,
    output::{Output, note},
    table::{Table, optional},
};
use anyhow::{Context, Result, ensure};
use clap::Args;
use mergewalk::{
    Options, Stepper, Tokenizer,
    explain::{Alternative, Boundary, SplitRules, Verdict, alternatives, boundaries_from, caveats, check_ids, why_not},
    pipeline::Input,
    text::{IdList, visible_within},
    vocab::TokenId,
};
use serde::{Serialize, Serializer};
use std::{io::Write, path::Path};

/// A walk takes nearly a hundred bytes for each byte of text.
const MAX_EXPLAINED_LEN: usize = 16 << 20;
/// Ids that differ have their text encoded again for each suspect.
const MAX_CHECKED_LEN: usize = 16 << 20;
/// The number of ways has about a digit for every three bytes, and is added up once for each token that fits.
const MAX_SPELLED_LEN: usize = 16 << 10;

/// Explain each boundary, a token that was not used, a list of ids, or the other ways to cut a word
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk why strawberry
  mergewalk why strawberry --token raw
  mergewalk why strawberry --alternatives 5
  mergewalk why --ids 267,1059,15717")]
pub struct Why {
    #[command(flatten)]
    text: Text,
    /// Say why this token (its text, or # and its id) was not used
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    token: Option<String>,
    /// Check these ids, or those in this file, against the text (`-f -` for a piped one) or else what they decode to; exit 1 if they differ
    #[arg(long, value_name = "IDS", conflicts_with = "token", allow_hyphen_values = true)]
    ids: Option<String>,
    /// Count the ways in which the vocabulary can spell the text, and list the N shortest, or for Unigram the N best
    #[arg(long, value_name = "N", conflicts_with_all = ["token", "ids"], value_parser = clap::value_parser!(u16).range(..=1000))]
    alternatives: Option<u16>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tokenizer: Tokenizers,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(Serialize)]
struct BoundariesReply<'a> {
    ids: Vec<TokenId>,
    #[serde(serialize_with = "one_at_a_time")]
    boundaries: (&'a Stepper, &'a SplitRules),
}

fn one_at_a_time<S: Serializer>(&(walk, rules): &(&Stepper, &SplitRules), serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(boundaries_from(walk, rules, 0))
}

#[derive(Serialize)]
struct TokenReply<'a> {
    token: &'a str,
    id: Option<TokenId>,
    cause: &'a str,
    places: &'a [Verdict],
}

impl Why {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let options = self.special.options();
        let mut out = Output::new();
        if let Some(ids) = &self.ids {
            let status = self.check(&mut out, &tokenizer, ids, options)?;
            return out.finish(status);
        }
        let text = self.text.read(MAX_EXPLAINED_LEN)?;
        caveats(&tokenizer, &text, 0).iter().for_each(|caveat| note(&format!("{caveat:#}")));
        let input = options.input(&text);
        match (&self.token, self.alternatives) {
            (Some(token), _) => self.explain_token(&mut out, &tokenizer, input, token)?,
            (None, Some(count)) => self.list_alternatives(&mut out, &tokenizer, input, count.into())?,
            (None, None) => self.explain_boundaries(&mut out, &tokenizer, input)?,
        }
        out.finish(Status::Fine)
    }

    fn explain_boundaries(&self, out: &mut Output, tokenizer: &Tokenizer, input: Input<'_>) -> Result<()> {
        let rules = SplitRules::new(tokenizer, input)?;
        let walk = tokenizer.walk(input)?;
        if self.format == Format::Json {
            return out.json(&BoundariesReply { ids: walk.final_ids().collect(), boundaries: (&walk, &rules) });
        }
        if let count @ 0..2 = walk.final_ids().len() {
            let size = if count == 0 { "gives no tokens" } else { "is one token" };
            return Ok(writeln!(out, "The text {size}, so it has no boundary.")?);
        }
        let rows = boundaries_from(&walk, &rules, 0).map(|Boundary { at, sides, cause, sentence, .. }| {
            let between = sides.each_ref().map(|side| visible_within(walk.label(side), 16)).join(" │ ");
            [at.to_string(), between, cause.name().to_owned(), format!("{sentence:#}")]
        });
        Ok(Table::new([">at", "between", "cause", "why"]).stream(out, rows)?)
    }

    fn explain_token(&self, out: &mut Output, tokenizer: &Tokenizer, input: Input<'_>, token: &str) -> Result<()> {
        let verdicts = why_not(tokenizer, input, token)?;
        if self.format == Format::Json {
            let id = verdicts[0].id;
            let cause = verdicts[0].reason.name();
            return out.json(&TokenReply { token, id, cause, places: &verdicts });
        }
        let mut table = Table::new([">at", "cause", "why"]);
        verdicts.iter().for_each(|verdict| {
            table.row([optional(verdict.at), verdict.reason.name().to_owned(), format!("{:#}", verdict.sentence)])
        });
        Ok(table.print(out)?)
    }

    fn list_alternatives(&self, out: &mut Output, tokenizer: &Tokenizer, input: Input<'_>, count: usize) -> Result<()> {
        ensure!(
            input.text.len() <= MAX_SPELLED_LEN,
            "--alternatives takes a word or a passage of at most {} KiB",
            MAX_SPELLED_LEN >> 10
        );
        let walk = tokenizer.walk(input)?;
        let found =
            alternatives(tokenizer, input, &walk, &SplitRules::new(tokenizer, input)?, 0..walk.text().len(), count);
        if self.format == Format::Json {
            return out.json(&found);
        }
        writeln!(out, "{:#}", found.sentence)?;
        let Some(first) = found.alternatives.first() else { return Ok(()) };
        let mut table = Table::new([if first.score.is_some() { ">score" } else { ">tokens" }, "spelling", "why not"]);
        for Alternative { ids, score, sentence, .. } in &found.alternatives {
            let labels = ids.iter().filter_map(|&id| tokenizer.vocab().token(id)).map(|token| token.to_string());
            let size = score.map_or_else(|| ids.len().to_string(), |score| format!("{score:.2}"));
            table.row([size, Vec::from_iter(labels).join(" "), format!("{sentence:#}")]);
        }
        writeln!(out)?;
        Ok(table.print(out)?)
    }

    fn check(&self, out: &mut Output, tokenizer: &Tokenizer, list: &str, options: Options) -> Result<Status> {
        let list = match list.parse::<IdList>() {
            Err(_) if list == "-" || Path::new(list).is_file() => {
                let text = self.text.decoding.read(Some(Path::new(list)), MAX_CHECKED_LEN)?;
                text.parse().with_context(|| format!("cannot read {list}"))?
            }
            parsed => parsed.context("--ids is neither a file nor a list of ids")?,
        };
        list.note().inspect(|remark| note(&remark.to_string()));
        let given = list.single()?.ids;
        ensure!(!given.is_empty(), "--ids has no ids to check");
        ensure_text_within(MAX_CHECKED_LEN, tokenizer, &given)?;
        let text = (self.text.text.is_some() || self.text.file.is_some() || self.text.field.is_some())
            .then(|| self.text.read(MAX_CHECKED_LEN))
            .transpose()?;
        let check = check_ids(tokenizer, &given, text.as_deref(), options)?;
        let sentences: Vec<_> = check.sentences.iter().map(|sentence| format!("{sentence:#}")).collect();
        match self.format {
            Format::Json => out.json(&check)?,
            Format::Table => {
                print_ids(out, tokenizer.vocab(), [("given", &check.given), ("expected", &check.ids)])?;
                writeln!(out, "{}", sentences.join("\n"))?;
            }
        }
        Ok(Status::fine_if(check.canonical))
    }
}
