//! The built program, run as its users run it.

mod account;
mod cleaning;
mod commands;
mod corpora;
mod data;
mod decoding;
mod docs;
mod exactness;
mod fixing;
mod grading;
#[path = "../harness/mod.rs"]
mod harness;
mod limits;
#[cfg(unix)]
mod losses;
mod models;
mod questions;
mod records;
#[cfg(unix)]
mod resume;
mod snapshots;
#[cfg(unix)]
mod terminal;
mod trainers;
mod weights;

use harness::{Ran, folder_with, run, run_in};
