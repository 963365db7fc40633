//! The worksheet on learning a few merges, for BPE and for WordPiece.

use super::sheet::{Exercise, Sheet};
use crate::{
    text::{grouped, visible},
    train::{Algorithm, Ties, TrainError, Trainer},
    vocab::TokenId,
};

fn spelled(trainer: &Trainer, ids: impl IntoIterator<Item = TokenId>) -> String {
    Vec::from_iter(ids.into_iter().map(|id| format!("`{}`", visible(trainer.label(id))))).join(" ")
}

pub(super) fn exercise(sheet: Sheet, words: &[(String, u64)], end: &str, unseen: &str) -> Result<Exercise, TrainError> {
    let is_wordpiece = sheet.algorithm == Algorithm::WordPiece;
    let (recipe, list) = sheet.training(words)?;
    let mut trainer = recipe.end_of_word(end).start(&list)?;
    let before = grouped(trainer.token_count() as usize);
    // The trainer has the words in an order of its own, unless ties go by theirs.
    let tokens_of = |trainer: &Trainer, word: &str| {
        let text = |ids: &mut dyn Iterator<Item = TokenId>| {
            Vec::from_iter(ids.flat_map(|id| trainer.label(id).to_vec()).filter(|&byte| byte != b'#'))
        };
        let whole = [word, trainer.recipe().word_end().unwrap_or("")].concat();
        let own = trainer.words().find(|own| text(&mut own.ids.clone()) == whole.as_bytes());
        own.map_or_else(String::new, |own| spelled(trainer, own.ids))
    };
    let table = String::from_iter(
        words.iter().map(|(word, count)| format!("| {word} | {count} | {} |\n", tokens_of(&trainer, word))),
    );
    let mut steps = String::new();
    // WordPiece's fractions take longer to work out.
    for number in 1..=if is_wordpiece { 3 } else { 5 } {
        let (verdict, Some(merge)) = (trainer.verdict(), trainer.merge()) else { break };
        let measure = if is_wordpiece { merge.score().in_short() } else { merge.count.to_string() };
        steps +=
            &format!("| {number} | {} | {measure} | {verdict:#} |\n", spelled(&trainer, [merge.left, merge.right]));
    }
    let merges = trainer.merges().len();
    let blanks = String::from_iter((1..=merges).map(|number| format!("| {number} | | |\n")));
    let (title, mark, measure, formula, encoding) = match is_wordpiece {
        true => (
            "WordPiece",
            ", with `##` before all but the first".to_owned(),
            "score",
            "\n   A pair's score is count(ab) / (count(a) × count(b)).",
            format!(
                "Cut `{unseen}` by taking the longest token each time. Write `[UNK]` for a word that cannot be finished."
            ),
        ),
        false => (
            "Byte pair encoding",
            if end.is_empty() { String::new() } else { format!(" and `{end}`, which marks its end") },
            "count",
            "",
            format!(
                "Apply the merges in their order to `{unseen}`. Write `[UNK]` for a character that the corpus lacks."
            ),
        ),
    };
    let tie = match sheet.ties {
        Ties::FirstSeen => "that you meet first, reading the words in their order",
        Ties::Greatest => "that comes last in the order of character codes, comparing left tokens first",
        Ties::LowestIds => {
            "with the lowest ids, left first; the characters are numbered in the order of their codes, then any end mark, then the merges"
        }
    };
    let seed = sheet.seed;
    let worksheet = format!(
        "# {title}, sheet {seed}\n\n\
        A corpus has these words. Each starts as its characters{mark}.\n\n\
        | word | count | tokens |\n|---|--:|---|\n{table}\n\
        1. How many tokens has the corpus at the start?\n\
        2. Learn {merges} merges. Each time, the pair of neighbours with the highest {measure} becomes one token.{formula}\n   \
        Of equal pairs, take the one {tie}.\n\
        3. Write the words in their tokens after those merges. How many tokens has the corpus now?\n\
        4. {encoding}\n\n\
        | merge | pair | {measure} |\n|--:|---|--:|\n{blanks}"
    );
    let after = Vec::from_iter(words.iter().map(|(word, _)| tokens_of(&trainer, word))).join("; ");
    let answers = format!(
        "# Answers to sheet {seed}\n\n1. {before} tokens.\n2. See the table.\n3. {after}: {} tokens.\n4. {}\n\n\
        | merge | pair | {measure} | why |\n|--:|---|--:|---|\n{steps}",
        grouped(trainer.token_count() as usize),
        spelled(&trainer, trainer.encode(unseen)?),
    );
    Ok(Exercise { worksheet, answers })
}
