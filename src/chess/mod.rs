//! Chess games, their notations, and what a tokenizer makes of them.
