//! The figures that a lesson asks the engine for: `{NAME "TEXT" of TOKENIZER at STEP}`.

use super::{
    Phrase, Scene, Screen,
    error::{Attempt, with_causes},
    outline::{first_word, leading_string, mention, number},
    phrase::plain,
};
use crate::{
    Stepper, Tokenizer,
    explain::longest_matches,
    model::{Span, Step},
    text::{counted, grouped, visible},
    train::{Merge, Trainer, samples},
};

const FIGURES: &str = "key, bytes, chars, count, tokens, ids, pieces, steps, size, longest, pair, made, rank, \
                       occurrences, corpus, held-out and trained";
const UNCLOSED: &str = "a { is not closed on its line; write {{ for a brace";

/// Adds the figure that `text` starts with, just after its brace. Returns what follows it.
pub(super) fn fill<'t>(text: &'t str, scene: &Scene, phrases: &mut Vec<Phrase>) -> Attempt<&'t str> {
    let text = text.trim_start();
    let (name, rest) = text.split_at(text.find(|c: char| c == '}' || c.is_whitespace()).ok_or(UNCLOSED)?);
    let (own_text, rest) = match rest.trim_start() {
        rest if rest.starts_with('"') => leading_string(rest).map(|(text, rest)| (Some(text), rest))?,
        rest => (None, rest),
    };
    let (mut arguments, after) = rest.split_once('}').ok_or(UNCLOSED)?;
    if name == "key" {
        let key = own_text.as_deref().unwrap_or(arguments.trim());
        phrases.push(Phrase::Key(plain(Some(key).filter(|key| !key.is_empty()).ok_or("name the key: {key End}")?)));
        return Ok(after);
    }
    let mut figure = Figure { scene, text: own_text.as_deref().unwrap_or(&scene.text), of: None, at: None };
    while !arguments.is_empty() {
        let (word, rest) = first_word(arguments);
        let (value, rest) = first_word(rest);
        match word {
            "of" => figure.of = Some(number(value)?),
            "at" if value == "end" => figure.at = Some(usize::MAX),
            "at" => figure.at = Some(number(value)?),
            _ => return Err(format!("expected `of N`, `at N` or a closing brace, not {}", mention(word))),
        }
        arguments = rest;
    }
    phrases.extend(figure.work_out(name)?);
    Ok(after)
}

struct Figure<'a> {
    scene: &'a Scene,
    text: &'a str,
    /// Which of the page's tokenizers, from 1.
    of: Option<usize>,
    /// A step of the walk, or of the training.
    at: Option<usize>,
}

fn amount(number: usize) -> Vec<Phrase> {
    vec![Phrase::Number(grouped(number))]
}

fn separated(phrases: impl IntoIterator<Item = Phrase>, separator: &str) -> Vec<Phrase> {
    let mut all = Vec::new();
    for phrase in phrases {
        if !all.is_empty() {
            all.push(Phrase::Words(separator.into()));
        }
        all.push(phrase);
    }
    all
}

fn tokens<'a>(labels: impl IntoIterator<Item = &'a [u8]>, separator: &str) -> Vec<Phrase> {
    separated(labels.into_iter().map(|label| Phrase::Token(visible(label))), separator)
}

fn spans(walk: &Stepper, spans: impl IntoIterator<Item = Span>, separator: &str) -> Vec<Phrase> {
    tokens(spans.into_iter().map(|span| walk.label(&span)), separator)
}

impl Figure<'_> {
    fn work_out(&self, name: &str) -> Attempt<Vec<Phrase>> {
        Ok(match name {
            "bytes" => amount(self.text.len()),
            "chars" => amount(self.text.chars().count()),
            "count" if self.is_about_training() => {
                amount(self.trainer()?.encode(self.text).map_err(with_causes)?.len())
            }
            "tokens" if self.is_about_training() => {
                let trainer = self.trainer()?;
                tokens(trainer.encode(self.text).map_err(with_causes)?.into_iter().map(|id| trainer.label(id)), " ")
            }
            "held-out" => self.held_out()?,
            "trained" => amount(self.scene.chat()?.assistant_mask.iter().filter(|&&is_trained| is_trained).count()),
            "count" => amount(self.walk()?.span_count()),
            "tokens" => self.walk().map(|walk| spans(&walk, walk.spans(), " "))?,
            "ids" => separated(self.walk()?.ids().iter().map(|id| Phrase::Number(id.to_string())), " "),
            "pieces" => self.walk().map(|walk| tokens(walk.pieces().map(|piece| &walk.text()[piece.at]), " "))?,
            "longest" => self.longest_matches()?,
            "size" => amount(self.tokenizer()?.vocab().len()),
            "corpus" => amount(self.trainer()?.token_count() as usize),
            "occurrences" => amount(self.merge()?.1.count as usize),
            "steps" | "pair" | "made" | "rank" if self.is_about_training() => self.of_training(name)?,
            "steps" => amount(self.walk()?.step_count()),
            "pair" => {
                let (walk, step) = self.step()?;
                spans(&walk, step.joined.ok_or("that step is not a merge")?, " + ")
            }
            "made" => self.step().map(|(walk, step)| spans(&walk, step.made, " "))?,
            "rank" => vec![Phrase::Number(self.step()?.1.rank.ok_or("that step is not a merge")?.to_string())],
            _ => return Err(format!("there is no figure {}; there are {FIGURES}", mention(name))),
        })
    }

    fn of_training(&self, name: &str) -> Attempt<Vec<Phrase>> {
        if name == "steps" {
            return Ok(amount(self.trainer_after(usize::MAX)?.merges().len()));
        }
        let (trainer, merge) = self.merge()?;
        Ok(match name {
            "pair" => tokens([merge.left, merge.right].map(|id| trainer.label(id)), " + "),
            "made" => tokens([trainer.label(merge.id)], ""),
            _ => vec![Phrase::Number((trainer.merges().len() - 1).to_string())],
        })
    }

    fn held_out(&self) -> Attempt<Vec<Phrase>> {
        let sample =
            samples().iter().find(|sample| self.scene.training.as_ref().is_some_and(|it| it.text == sample.text));
        let curve =
            self.trainer()?.curve_on(sample.map_or(self.text, |sample| sample.held_out)).map_err(with_causes)?;
        Ok(amount(curve.last().map_or(0, |&tokens| tokens as usize)))
    }

    fn is_about_training(&self) -> bool {
        self.scene.screen == Screen::Train && self.of.is_none()
    }

    fn trainer_after(&self, merges: usize) -> Attempt<Trainer> {
        self.scene.training.as_ref().ok_or("this figure needs a @corpus")?.after(merges)
    }

    fn trainer(&self) -> Attempt<Trainer> {
        let trainer = self.trainer_after(self.at.unwrap_or(self.scene.step))?;
        self.check_step(trainer.merges().len()).map(|()| trainer)
    }

    fn merge(&self) -> Attempt<(Trainer, Merge)> {
        let trainer = self.trainer()?;
        let merge = *trainer.merges().last().ok_or("say which merge, counting from 1: `at 1`")?;
        Ok((trainer, merge))
    }

    fn tokenizer(&self) -> Attempt<Tokenizer> {
        if self.is_about_training() {
            return self.trainer()?.tokenizer().map_err(with_causes);
        }
        let all = &self.scene.tokenizers;
        let of = self.of.unwrap_or(1);
        let found = of.checked_sub(1).and_then(|index| all.get(index));
        found.cloned().ok_or_else(|| format!("there is no tokenizer {of}; the page has {}", all.len()))
    }

    fn walk(&self) -> Attempt<Stepper> {
        let mut walk = self.tokenizer()?.walk(self.scene.options.input(self.text)).map_err(with_causes)?;
        if self.is_about_training() {
            walk.seek(usize::MAX);
        } else {
            walk.seek(self.at.unwrap_or(usize::MAX));
            self.check_step(walk.position())?;
        }
        Ok(walk)
    }

    fn step(&self) -> Attempt<(Stepper, Step)> {
        let walk = self.walk()?;
        let step = walk.last_step().ok_or("say which step, counting from 1: `at 1`")?;
        Ok((walk, step))
    }

    fn check_step(&self, reached: usize) -> Attempt<()> {
        match self.at {
            Some(at) if at > reached && at != usize::MAX => {
                Err(format!("there is no step {at}; it ends after {}", counted(reached, "step")))
            }
            _ => Ok(()),
        }
    }

    /// What taking the longest token each time would give, which is not what BPE does.
    fn longest_matches(&self) -> Attempt<Vec<Phrase>> {
        Ok(tokens(longest_matches(&self.walk()?).into_iter().map(|(text, _)| text), " "))
    }
}
