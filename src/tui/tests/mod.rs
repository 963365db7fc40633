//! Screen tests, written as key strings.

mod abuse;
mod compare;
mod editing;
mod generated;
mod prose;
mod shell;
mod snapshots;
mod vocab;
mod walk;
mod why;
