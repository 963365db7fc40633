"""Makes a small tokenizer in each format, and records the ids that the format's own library gives.

    pip install tokenizers transformers sentencepiece protobuf tiktoken mistral-common gguf
    python tests/references/record.py      # with llama.cpp's llama-tokenize on the path

The vocabularies are learned from the project's own sample texts. `cargo test references` checks them.
"""

import base64
import io
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import gguf
import sentencepiece
import tiktoken
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer

HERE = Path(__file__).resolve().parent
ASSETS = HERE.parents[1] / "assets"
SIZE = 420
PATTERN = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
CORPUS = [line for name in ["story", "code"] for line in (ASSETS / f"corpora/{name}.txt").read_text().splitlines()]
TEXTS = [
    "",
    " ",
    "the",
    " the  keeper counted   the lights ",
    "The Stranger's lights, they'll say, DON'T count.",
    "def merge(pairs):\n\tfor pair in pairs:\r\n        return counts[pair] + 12345\n\n",
    "aaaaaaa ttttttt eeeeeee",
    "café cafe\u0301 ﬁne İ ß ½",
    "今天天气很好。 привет 😀 a\u200bb\u00a0c",
    "before<|end|>after <|end|> the end",
    "x" * 120,
    *CORPUS[:3],
]

Encode = Callable[[str], list[int]]


class Recording(NamedTuple):
    path: str
    reference: str
    encode: Encode
    pattern: str | None = None


def write(name: str, contents: str | bytes) -> str:
    path = HERE / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return str(path)


def library(name: str) -> str:
    return f"{name} {version(name)}"


def byte_bpe() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(CORPUS, trainers.BpeTrainer(vocab_size=SIZE, initial_alphabet=alphabet))
    tokenizer.add_special_tokens(["<|end|>"])
    return tokenizer


def char_bpe() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", end_of_word_suffix="</w>", fuse_unk=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.BpeTrainer(vocab_size=200, special_tokens=["<unk>"], end_of_word_suffix="</w>")
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def wordpiece() -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokenizer.train_from_iterator(CORPUS, trainers.WordPieceTrainer(vocab_size=200, special_tokens=specials))
    return tokenizer


def unigram() -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.UnigramTrainer(vocab_size=150, special_tokens=["<unk>"], unk_token="<unk>")
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def tokenizer_json(name: str, tokenizer: Tokenizer) -> Recording:
    saved = Tokenizer.from_file(write(name, tokenizer.to_str()))
    return Recording(name, library("tokenizers"), lambda text: saved.encode(text, add_special_tokens=False).ids)


def model_folder(name: str, tokenizer: Tokenizer, config: dict[str, object]) -> Recording:
    write(f"{name}/tokenizer_config.json", json.dumps(config))
    tokenizer.model.save(str(HERE / name))
    saved = AutoTokenizer.from_pretrained(HERE / name)
    return Recording(name, library("transformers"), lambda text: saved.encode(text, add_special_tokens=False))


def sentencepiece_model(name: str, **settings: object) -> Recording:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS), model_writer=model, minloglevel=2, normalization_rule_name="identity", **settings
    )
    saved = sentencepiece.SentencePieceProcessor(model_file=write(name, model.getvalue()))
    return Recording(name, library("sentencepiece"), saved.encode)


def ranked_bytes(tokenizer: Tokenizer) -> list[bytes]:
    """The 256 bytes, then the result of each merge."""
    shown = [byte for byte in range(256) if chr(byte).isprintable() and byte != 0x20]
    hidden = [byte for byte in range(256) if byte not in shown]
    byte_of = {chr(byte): byte for byte in shown} | {chr(0x100 + place): byte for place, byte in enumerate(hidden)}
    merges = json.loads(tokenizer.to_str())["model"]["merges"]
    merged = [bytes(byte_of[char] for char in left + right) for left, right in merges]
    return list(dict.fromkeys([bytes([byte]) for byte in range(256)] + merged))


def rank_file(name: str, tokens: list[bytes]) -> Recording:
    write(name, "".join(f"{base64.b64encode(token).decode()} {rank}\n" for rank, token in enumerate(tokens)))
    ranks = {token: rank for rank, token in enumerate(tokens)}
    encoding = tiktoken.Encoding(name, pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})
    return Recording(name, library("tiktoken"), encoding.encode, PATTERN)


def tekken(name: str, tokens: list[bytes]) -> Recording:
    specials = 100
    config = {
        "pattern": PATTERN,
        "num_vocab_tokens": len(tokens),
        "default_vocab_size": len(tokens) + specials - 10,
        "default_num_special_tokens": specials,
        "version": "v3",
    }
    vocab = [
        {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
        for rank, token in enumerate(tokens)
    ]
    saved = Tekkenizer.from_file(write(name, json.dumps({"config": config, "vocab": vocab}, separators=(",", ":"))))
    return Recording(name, library("mistral-common"), lambda text: saved.encode(text, bos=False, eos=False))


def gguf_file(name: str, describe: Callable[[gguf.GGUFWriter], None]) -> Recording:
    writer = gguf.GGUFWriter(HERE / name, "llama")
    describe(writer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()

    def run(*arguments: str, text: str = "") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["llama-tokenize", *arguments], input=text.encode(), capture_output=True, check=True)

    def encode(text: str) -> list[int]:
        flags = ["--stdin", "--ids", "--no-bos", "--no-escape", "--log-disable"]
        ids: list[int] = json.loads(run("-m", str(HERE / name), *flags, text=text).stdout) if text else []
        return ids

    about = subprocess.run(["llama-cli", "--version"], capture_output=True, text=True, check=True)
    build = re.search(r"version: (.*)", about.stdout + about.stderr)
    return Recording(name, f"llama.cpp {build[1] if build else ''}".strip(), encode)


def describe_byte_bpe(writer: gguf.GGUFWriter, tokenizer: Tokenizer) -> None:
    tokens = [tokenizer.id_to_token(token) for token in range(tokenizer.get_vocab_size())]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.NORMAL] * (len(tokens) - 1) + [gguf.TokenType.CONTROL])
    writer.add_token_merges([" ".join(pair) for pair in json.loads(tokenizer.to_str())["model"]["merges"]])
    writer.add_bos_token_id(len(tokens) - 1)
    writer.add_eos_token_id(len(tokens) - 1)


def describe_sentencepiece(writer: gguf.GGUFWriter, name: str) -> None:
    pieces = sentencepiece_model_pb2.ModelProto.FromString((HERE / name).read_bytes()).pieces
    writer.add_tokenizer_model("llama")
    writer.add_token_list([piece.piece for piece in pieces])
    writer.add_token_scores([piece.score for piece in pieces])
    writer.add_token_types([piece.type for piece in pieces])


def recordings() -> Iterator[Recording]:
    bpe, pieces = byte_bpe(), wordpiece()
    yield tokenizer_json("byte-bpe.json", bpe)
    yield tokenizer_json("char-bpe.json", char_bpe())
    yield tokenizer_json("wordpiece.json", pieces)
    yield tokenizer_json("unigram.json", unigram())
    roles = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<|end|>")
    yield model_folder("merges-txt", bpe, {"tokenizer_class": "GPT2Tokenizer", **roles})
    yield model_folder("vocab-txt", pieces, {"tokenizer_class": "BertTokenizer", "do_lower_case": True})
    yield sentencepiece_model("bpe.model", model_type="bpe", vocab_size=SIZE, byte_fallback=True)
    yield sentencepiece_model("unigram.model", model_type="unigram", vocab_size=150, user_defined_symbols=["<|end|>"])
    yield rank_file("ranks.tiktoken", ranked_bytes(bpe))
    yield tekken("tekken.json", ranked_bytes(bpe))
    yield gguf_file("byte-bpe.gguf", lambda writer: describe_byte_bpe(writer, bpe))
    yield gguf_file("scored-bpe.gguf", lambda writer: describe_sentencepiece(writer, "bpe.model"))


def main() -> None:
    lines = [json.dumps({"texts": TEXTS})]
    for path, reference, encode, pattern in recordings():
        entry = {"path": path, "reference": reference, "pattern": pattern, "ids": [encode(text) for text in TEXTS]}
        lines.append(json.dumps(entry, separators=(",", ":")))
    write("ids.jsonl", "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
