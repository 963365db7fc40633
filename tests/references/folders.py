"""Records the ids that AutoTokenizer gives for folders made of the small tokenizers beside this file.

    pip install transformers sentencepiece protobuf
    python tests/references/folders.py     # once with transformers 4, and once with 5

Each run replaces the ids of its own major version. `cargo test folders` checks them.
"""

import json
import shutil
import tempfile
from pathlib import Path

import transformers

HERE = Path(__file__).resolve().parent
RECORDING = HERE / "folders.json"
TEXTS = [
    "the keeper counted",
    " The  LIGHTS, 12345 ",
    "café ``ﬁne'' 中\n",
    "<s>the</s> <unk><pad> [MASK]",
    "a<cell> the<|end|> [PAD]Foo",
    "<extra_id_0> the<extra_id_2>",
    ">>de<< the >>de<<",
    ">>zz<<the",
]
CELL = {"content": "<cell>", "special": True, "normalized": False, "rstrip": True}
FOO = {"content": "Foo", "special": False, "normalized": True}
LLAMA = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}
END = {"bos_token": "<|end|>", "eos_token": "<|end|>", "unk_token": "<|end|>"}
GEMMA = {"bos_token": "</s>", "eos_token": "<s>", "pad_token": "<unk>", "add_bos_token": True}
MARIAN_VOCAB = {token: id for id, token in enumerate(["</s>", "<unk>", "▁the", "▁", "e", "中", ">>de<<", "<pad>"])}

Json = dict[str, object]


def folder(model_type: str, files: dict[str, str], settings: Json, **others: object) -> Json:
    written = {"config": {"model_type": model_type}, "tokenizer_config": settings, **others}
    return {"copies": files, "json": {f"{name}.json": value for name, value in written.items()}}


BPE, UNIGRAM, BYTES = {"tokenizer.model": "bpe.model"}, "unigram.model", {"tokenizer.json": "byte-bpe.json"}
FOLDERS = {
    "llama": folder("llama", BPE, LLAMA | {"legacy": False}),
    "llama, legacy": folder("mistral", BPE, LLAMA | {"legacy": True, "added_tokens_decoder": {"900": CELL}}),
    "llama, no prefix": folder("llama", BPE, LLAMA | {"add_prefix_space": False, "add_eos_token": True}),
    "gemma": folder("gemma", BPE, GEMMA),
    "t5": folder("t5", {"spiece.model": UNIGRAM}, {"extra_ids": 3, "pad_token": "<s>"}),
    "xlm-r": folder("xlm-roberta", {"sentencepiece.bpe.model": UNIGRAM}, {}),
    "deberta": folder("deberta-v2", {"spm.model": UNIGRAM}, {"do_lower_case": True, "unk_token": "<unk>"}),
    "marian": folder("marian", {"source.spm": UNIGRAM, "target.spm": UNIGRAM}, {}, vocab=MARIAN_VOCAB),
    "listed tokens": folder("gpt2", BYTES, END | {"added_tokens_decoder": {"421": CELL, "999": FOO}}),
    "tokens of three files": folder(
        "gpt2",
        BYTES,
        END | {"pad_token": "<pad>"},
        special_tokens_map={"pad_token": "[PAD]", "additional_special_tokens": ["<cell>"]},
        added_tokens={"Foo": 500},
    ),
    "prefix space": folder("gpt2", BYTES, END | {"add_prefix_space": True}),
    "split specials": folder("gpt2", BYTES, END | {"split_special_tokens": True}),
    "rebuilt as qwen2": folder("qwen2", BYTES, END | {"pad_token": "<|end|>"}),
    "cased bert": folder("bert", {"tokenizer.json": "wordpiece.json"}, {"do_lower_case": False, "strip_accents": True}),
}


def record(recipe: Json) -> list[list[int]]:
    copies, written = recipe["copies"], recipe["json"]
    assert isinstance(copies, dict) and isinstance(written, dict)
    with tempfile.TemporaryDirectory() as path:
        for name, source in copies.items():
            shutil.copy(HERE / source, Path(path) / name)
        for name, value in written.items():
            (Path(path) / name).write_text(json.dumps(value))
        tokenizer = transformers.AutoTokenizer.from_pretrained(path)
        return [tokenizer(text)["input_ids"] for text in TEXTS]


def main() -> None:
    recording = json.loads(RECORDING.read_text()) if RECORDING.exists() else {"ids": {}}
    major = transformers.__version__.split(".")[0]
    recording["ids"][major] = {name: record(recipe) for name, recipe in FOLDERS.items()}
    RECORDING.write_text(json.dumps(recording | {"texts": TEXTS, "folders": FOLDERS}, separators=(",", ":")) + "\n")


main()
