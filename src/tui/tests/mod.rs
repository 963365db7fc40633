//! Screen tests, written as key strings.

mod abuse;
mod compare;
mod editing;
mod generated;
mod palette;
mod prose;
mod shell;
mod snapshots;
mod views;
mod vocab;
mod walk;
mod why;
