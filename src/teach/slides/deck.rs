//! A walk or a training run as slides: one page without a script, in which each slide fills the window or a printed sheet.

use super::svg::escape;
use crate::{
    Stepper,
    explain::narrate,
    text::{Sentence, counted, grouped, printable, visible_within},
    train::{Algorithm, Trainer},
};

const STYLE: &str = include_str!("../../../assets/page/deck.css");
/// The most bytes of text that stay large enough to project.
pub const MAX_PROJECTED_LEN: usize = 120;
/// The most merges that get a slide each. The chart has them all.
pub const MAX_TRAINING_SLIDES: usize = 50;
const LARGE_UP_TO: usize = 40;
const LISTED: usize = 6;
const TOKENS_OF_A_WORD: usize = 14;
const LABEL_COLUMNS: usize = 20;
const CHART_POINTS: usize = 400;

/// The text is longer than [`MAX_PROJECTED_LEN`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text is longer than the limit of {MAX_PROJECTED_LEN} bytes for slides; take a part of it")]
pub struct TooLongToProject;

fn code(label: &[u8], is_new: bool) -> String {
    format!(
        "<code{}>{}</code>",
        if is_new { " class=\"new\"" } else { "" },
        escape(&visible_within(label, LABEL_COLUMNS))
    )
}

fn prose(sentence: &Sentence) -> String {
    let part =
        |(text, is_token): (&str, bool)| if is_token { format!("<code>{}</code>", escape(text)) } else { escape(text) };
    sentence.parts().map(part).collect()
}

fn slide(heading: &str, body: &str, caption: &str) -> String {
    format!("<section>\n<h1>{}</h1>\n{body}\n<p>{caption}</p>\n</section>\n", escape(&printable(heading)))
}

fn ranking<'a>(pairs: impl Iterator<Item = ([&'a [u8]; 2], String)>) -> String {
    let row = |([left, right], figure): ([&[u8]; 2], String)| {
        format!("<tr><td>{} + {}</td><td class=\"count\">{figure}</td></tr>", code(left, false), code(right, false))
    };
    format!("<div><table class=\"ranking\">{}</table></div>", String::from_iter(pairs.map(row)))
}

fn document(slides: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
        <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
        <title>mergewalk</title>\n<style>\n{STYLE}</style>\n{slides}</html>\n"
    )
}

/// A slide for each step of a walk, with its tokens and the head of its queue.
pub fn walk_deck(mut walk: Stepper, tokenizer: &str) -> Result<String, TooLongToProject> {
    if walk.text().len() > MAX_PROJECTED_LEN {
        return Err(TooLongToProject);
    }
    let size = if walk.text().len() <= LARGE_UP_TO { " large" } else { "" };
    let mut slides = String::new();
    for number in 0..=walk.step_count() {
        walk.seek(number);
        let step = walk.last_step();
        let is_new = |span: &_| step.as_ref().is_some_and(|step| step.made.contains(span));
        let tokens = String::from_iter(walk.spans().map(|span| code(walk.label(&span), is_new(&span))));
        let queue = walk.grouped_queue().take(3);
        let queue = ranking(
            queue.map(|(pair, _)| ([walk.label(&pair.left), walk.label(&pair.right)], format!("rank {}", pair.rank))),
        );
        let heading =
            format!("{tokenizer}: step {number} of {}, {}", walk.step_count(), counted(walk.span_count(), "token"));
        let caption = step.map_or_else(
            || "The pair with the lowest rank merges first.".to_owned(),
            |step| prose(&narrate(&walk, &step)),
        );
        slides += &slide(&heading, &format!("<div class=\"tokens{size}\">{tokens}</div>\n{queue}"), &caption);
    }
    Ok(document(&slides))
}

/// A slide for each of a trainer's merges so far, and then the chart. `held_out` is a [curve](Trainer::curve_on) to draw beside its own.
pub fn training_deck(mut trainer: Trainer, held_out: Option<&[u64]>) -> String {
    let merges = trainer.merges().to_vec();
    let size = trainer.vocab_size();
    trainer.seek(0);
    let saved = merges.iter().scan(trainer.token_count(), |left, merge| {
        *left -= merge.saved;
        Some(*left)
    });
    let curve = Vec::from_iter([trainer.token_count()].into_iter().chain(saved));
    let mut slides = String::new();
    for number in 0..=merges.len().min(MAX_TRAINING_SLIDES) {
        trainer.seek(number);
        slides += &training_slide(&trainer, merges.len());
    }
    let caption = "Tokens as a share of those at the start, against the size of the vocabulary.";
    document(&(slides + &slide("What the merges save", &chart(&curve, held_out, size), caption)))
}

fn training_slide(trainer: &Trainer, of: usize) -> String {
    let pairs = trainer.ranking(LISTED);
    let newest = trainer.merges().last().map(|merge| merge.id);
    let all = trainer.words().len();
    let words = if all <= 2 * LISTED { (0..all).collect() } else { trainer.words_in_play(pairs.first(), LISTED) };
    let row = |&index: &usize| {
        let mut word = trainer.word(index);
        let tokens = String::from_iter(
            word.ids.by_ref().take(TOKENS_OF_A_WORD).map(|id| code(trainer.label(id), Some(id) == newest)),
        );
        let more = if word.ids.next().is_some() { "…" } else { "" };
        format!(
            "<tr><td class=\"count\">{}×</td><td><div class=\"tokens\">{tokens}{more}</div></td></tr>",
            grouped(word.count as usize)
        )
    };
    let words = String::from_iter(words.iter().take(LISTED + 2).map(row));
    let pairs = ranking(pairs.iter().map(|pair| {
        (
            [pair.left, pair.right].map(|id| trainer.label(id)),
            if trainer.recipe().learns_by() == Algorithm::WordPiece {
                pair.score.to_string()
            } else {
                grouped(pair.count as usize)
            },
        )
    }));
    let heading = format!(
        "Merge {} of {}, {}",
        trainer.merges().len(),
        grouped(of),
        counted(trainer.token_count() as usize, "token")
    );
    let caption = Vec::from_iter(trainer.narrate().iter().chain([&trainer.verdict()]).map(prose)).join("<br>");
    slide(&heading, &format!("<div class=\"columns\"><div><table>{words}</table></div>{pairs}</div>"), &caption)
}

fn chart(training: &[u64], held_out: Option<&[u64]>, size: usize) -> String {
    let steps = training.len() - 1;
    let mut shapes = String::new();
    let curves =
        [Some((training, "training", "#2563c9", 24)), held_out.map(|curve| (curve, "held out", "#b45309", -6))];
    for (curve, name, colour, shift) in curves.into_iter().flatten().filter(|(curve, ..)| curve.len() > steps) {
        let share = |step: usize| curve[step] as f64 / curve[0].max(1) as f64;
        let point = |step: usize| (110.0 + 640.0 * step as f64 / steps.max(1) as f64, 380.0 - 350.0 * share(step));
        let points = (0..steps)
            .step_by(steps / CHART_POINTS + 1)
            .chain([steps])
            .map(point)
            .map(|(x, y)| format!("{x:.1},{y:.1}"));
        shapes += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"5\"/>\
            <text x=\"765\" y=\"{:.0}\" fill=\"{colour}\">{name} {:.0}%</text>\n",
            Vec::from_iter(points).join(" "),
            point(steps).1 + f64::from(shift),
            100.0 * share(steps),
        );
    }
    format!(
        "<svg viewBox=\"0 0 1000 430\" font-size=\"28\" fill=\"#5c6370\">\n<path d=\"M110 20V380H750\" fill=\"none\" stroke=\"#5c6370\" stroke-width=\"2\"/>\n\
        <g text-anchor=\"end\"><text x=\"98\" y=\"40\">100%</text><text x=\"98\" y=\"388\">0</text><text x=\"750\" y=\"418\">{}</text></g>\
        <text x=\"110\" y=\"418\">{}</text>\n{shapes}</svg>",
        grouped(size),
        grouped(size - steps)
    )
}
