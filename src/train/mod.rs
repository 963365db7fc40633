//! Learns a BPE vocabulary from text, one merge at a time.
