//! Finds the tokens that a model has hardly seen, after Land and Bartolo (2024).
//!
//! Training pushes the rows of tokens that never occur in nearly the same direction, so those rows end up in a tight
//! cluster. They also pull the mean towards them, which is where the cluster is looked for.

use super::{Weights, WeightsError, table::Table};
use crate::{Tokenizer, vocab::TokenId};

/// The number of rows nearest to the mean, among which the cluster is sought.
const CANDIDATES: usize = 500;
const CLUSTER_LEN: usize = 10;

/// How far each token's row lies from the rows that were never trained. It is an indicator, and no proof.
#[derive(Clone, Debug)]
pub struct Undertraining {
    /// The tensor that was measured.
    pub tensor: String,
    /// By id.
    scores: Vec<f32>,
    /// The scores of the ids that name a token, in rising order.
    sorted: Vec<f32>,
}

impl Undertraining {
    pub fn of(model: &Tokenizer) -> Result<Undertraining, WeightsError> {
        let weights = Weights::of(model)?;
        // An untied embedding leaves unused rows as random as they began, and then only the head has the cluster.
        let mut measured = Vec::new();
        for table in [weights.embedding()?].into_iter().chain(weights.head()?) {
            measured.push((Cluster::of_untrained(&table)?, table));
        }
        let tightest = measured.into_iter().max_by(|(a, _), (b, _)| a.tightness.total_cmp(&b.tightness));
        let (cluster, table) = tightest.ok_or(WeightsError::NoEmbedding)?;
        let mut scores = Vec::new();
        // A row of zeros has no direction, and was certainly not trained.
        table.for_each_row(&mut |_, row| {
            scores.push(cosine(row, &cluster.direction).map_or(0.0, |cos| (1.0 - cos).max(0.0)))
        })?;
        let of_tokens = model.vocab().tokens().filter_map(|token| scores.get(token.id() as usize).copied());
        let mut sorted = Vec::from_iter(of_tokens);
        sorted.sort_unstable_by(f32::total_cmp);
        Ok(Undertraining { tensor: table.name, scores, sorted })
    }

    /// The cosine distance, from 0 to 2. An id past the table has none.
    pub fn score(&self, id: TokenId) -> Option<f32> {
        self.scores.get(id as usize).copied()
    }

    /// The token's place, counted from 1 at the least trained.
    pub fn place(&self, id: TokenId) -> Option<usize> {
        self.score(id).map(|score| self.sorted.partition_point(|&other| other < score) + 1)
    }

    /// Puts the least trained first, and leaves out the ids that have no row.
    pub fn sort(&self, ids: &mut Vec<TokenId>) {
        ids.retain(|&id| self.score(id).is_some());
        ids.sort_by(|&a, &b| self.scores[a as usize].total_cmp(&self.scores[b as usize]).then(a.cmp(&b)));
    }
}

struct Cluster {
    /// That of its mean, with a length of 1.
    direction: Vec<f32>,
    /// The cosine between its central row and its farthest.
    tightness: f32,
}

impl Cluster {
    fn of_untrained(table: &Table) -> Result<Cluster, WeightsError> {
        let mut sum = vec![0.0; table.width];
        table.for_each_row(&mut |_, row| add(&mut sum, row))?;
        if !sum.iter().all(|number| number.is_finite()) {
            return Err(WeightsError::unsuitable(&table.name, "holds NaN or an infinity"));
        }
        let mean = unit(sum);
        let mut nearness = Vec::new();
        table.for_each_row(&mut |index, row| nearness.extend(cosine(row, &mean).map(|cos| (cos, index))))?;
        nearness.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let nearest = Vec::from_iter(nearness.iter().take(CANDIDATES).map(|&(_, index)| index));
        let rows = table.read_rows(&nearest)?;
        let units = Vec::from_iter(rows.iter().cloned().map(unit));

        let around = |centre: &Vec<f32>| {
            let mut neighbours = Vec::from_iter(units.iter().map(|other| dot(centre, other)).zip(0_usize..));
            neighbours.sort_by(|a, b| b.0.total_cmp(&a.0));
            neighbours.truncate(CLUSTER_LEN);
            (neighbours.last().map_or(0.0, |&(cos, _)| cos), neighbours)
        };
        let tightest = units.iter().map(around).max_by(|a, b| a.0.total_cmp(&b.0));
        let (tightness, members) = tightest.ok_or_else(|| WeightsError::unsuitable(&table.name, "is all zeros"))?;
        let mut sum = vec![0.0; table.width];
        members.iter().for_each(|&(_, member)| add(&mut sum, &rows[member]));
        Ok(Cluster { direction: unit(sum), tightness })
    }
}

fn add(sum: &mut [f32], row: &[f32]) {
    sum.iter_mut().zip(row).for_each(|(sum, number)| *sum += number);
}

/// Sums in several lanes, which lets the compiler use vector instructions.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

fn unit(mut row: Vec<f32>) -> Vec<f32> {
    let length = dot(&row, &row).sqrt().max(f32::MIN_POSITIVE);
    row.iter_mut().for_each(|number| *number /= length);
    row
}

/// `direction` has a length of 1.
fn cosine(row: &[f32], direction: &[f32]) -> Option<f32> {
    let length = dot(row, row).sqrt();
    length.is_normal().then(|| dot(row, direction) / length)
}
