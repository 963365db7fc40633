//! Screen tests, written as key strings.

mod abuse;
mod check;
mod compare;
mod data;
mod editing;
mod generated;
mod history;
mod palette;
mod prose;
mod shell;
mod snapshots;
mod views;
mod vocab;
mod walk;
mod what_if;
mod why;
