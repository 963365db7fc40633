//! Every tokenizer format, on small files that the tests build. Expected values are the references'.

mod bad_files;
mod cuts;
mod export;
mod folders;
mod gguf;
#[cfg(feature = "app")]
#[path = "../harness/mod.rs"]
mod harness;
#[cfg(all(feature = "app", feature = "hub"))]
mod hub;
mod merge_lists;
#[cfg(feature = "app")]
mod ollama;
mod ranks;
mod references;
mod sentencepiece;
mod support;
mod tokenizer_json;
mod vocab_files;
