//! The worksheet on Unigram: one table of Viterbi's algorithm.

use super::sheet::{Exercise, Sheet};
use crate::{model::Edge, text::visible, train::TrainError};

pub(super) fn exercise(sheet: Sheet, words: &[(String, u64)]) -> Result<Exercise, TrainError> {
    let (recipe, list) = sheet.training(words)?;
    let trainer = recipe.start_unigram(&list)?;
    let word = words.iter().map(|(word, _)| word.as_str()).max_by_key(|word| word.chars().count()).unwrap_or_default();
    let candidates = trainer.stage().characters().iter().copied().chain(trainer.stage().removable());
    // Halves are easy to add, and their sums are exact.
    let mut tokens =
        Vec::from_iter(candidates.map(|candidate| (trainer.label(&candidate), (candidate.score * 2.0).round() / 2.0)));
    tokens.retain(|(label, _)| word.contains(label) && label.chars().count() <= 3);
    tokens.sort_by_key(|(label, _)| (label.chars().count(), word.find(label)));
    let vocabulary = String::from_iter(
        tokens.iter().map(|(label, score)| format!("| `{}` | {score:.1} |\n", visible(label.as_bytes()))),
    );

    let walk = recipe.unigram_of(tokens)?.walk(word)?;
    let lattice = walk.lattice(0..word.len());
    let label = |edge: &Edge| format!("`{}`", visible(word[edge.at()].as_bytes()));
    let mut blanks = String::new();
    let mut rows = String::new();
    for end in word.char_indices().map(|(at, c)| at + c.len_utf8()) {
        let Some((best, score)) = lattice.best_edge(end).zip(lattice.best_score(end)) else { continue };
        let sum = |edge: &Edge| {
            Some(format!("{}: {:.1} − {:.1}", label(edge), lattice.best_score(edge.at().start)?, -edge.score))
        };
        let sums = Vec::from_iter(lattice.edges_into(end).iter().filter_map(sum)).join("; ");
        let start = visible(&word.as_bytes()[..end]);
        blanks += &format!("| `{start}` | | |\n");
        rows += &format!("| `{start}` | {score:.1} | {} | {sums} |\n", label(best));
    }
    let path = Vec::from_iter(lattice.best_paths(1).concat().into_iter().map(label)).join(" ");
    let seed = sheet.seed;
    let worksheet = format!(
        "# Unigram, sheet {seed}\n\n\
        A vocabulary has these tokens. Each score is the logarithm of a probability, and a cut scores the sum of its tokens.\n\n\
        | token | score |\n|---|--:|\n{vocabulary}\n\
        1. Fill in Viterbi's table for `{word}`. For each start of the word, try every token that ends there, and add its\n   \
        score to the best score of what comes before it. Keep the highest sum, or of equal ones the longest token.\n\
        2. Follow the last tokens back from the end. How is the word cut?\n\
        3. In how many ways can these tokens spell the word?\n\n\
        | start | best score | last token |\n|---|--:|---|\n{blanks}"
    );
    let answers = format!(
        "# Answers to sheet {seed}\n\n1. See the table.\n2. {path}\n3. {}\n\n\
        | start | best score | last token | sums tried |\n|---|--:|---|---|\n{rows}",
        lattice.ways()
    );
    Ok(Exercise { worksheet, answers })
}
