//! Every tokenizer format, on small files that the tests build. Expected values are the references'.

mod bad_files;
mod cuts;
mod export;
mod gguf;
#[cfg(all(feature = "app", feature = "hub"))]
mod hub;
mod ranks;
mod references;
mod sentencepiece;
mod support;
mod tokenizer_json;
mod vocab_files;
