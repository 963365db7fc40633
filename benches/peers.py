"""The peers that come as Python wheels: performs one job and prints its sample.

Jobs and samples are the JSON of src/job.rs. Imports happen before any clock starts.
"""

import base64
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

NOT_INSTALLED = 3
HASH_BASE = 0x9E3779B97F4A7C15
FIRST_WORD = b"antidisestablishmentarianism"

T = TypeVar("T")
Json = dict[str, Any]
# From UTF-8 to a NumPy array, so that neither text nor ids are converted.
Encode = Callable[[bytes], Any]
Open = Callable[[str], Encode]


def import_gigatoken() -> Open:
    from gigatoken import Tokenizer

    def open_file(file: str) -> Encode:
        is_json = file.endswith(".json")
        read = Tokenizer.from_json if is_json else Tokenizer.from_sentencepiece
        encode: Encode = read(Path(file).read_bytes()).encode
        return encode

    return open_file


def import_sentencepiece() -> Open:
    from sentencepiece import SentencePieceProcessor

    return lambda file: SentencePieceProcessor(model_file=file).encode_as_numpy


ENGINES = {"gigatoken": import_gigatoken, "sentencepiece": import_sentencepiece}


def peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def measure(work: Callable[[], T]) -> tuple[Json, T]:
    peak_before = peak_bytes()
    start, cpu_before = time.perf_counter(), time.process_time()
    result = work()
    sample = {
        "cpu_seconds": time.process_time() - cpu_before,
        "wall_seconds": time.perf_counter() - start,
        "peak_bytes": peak_bytes() - peak_before,
    }
    return sample, result


def tokenize(job: Json) -> Json:
    """Performs an `encode` or a `load` job."""
    import numpy as np

    open_file = ENGINES[job["engine"]]()
    if job["kind"] == "encode":
        texts = json.loads(Path(job["documents"]).read_bytes())
        documents = [text.encode() for text in texts]
        encode = open_file(job["source"])
        encode(FIRST_WORD)
        sample, arrays = measure(lambda: [encode(document) for document in documents])
    else:
        # The tokenizer outlives the clock, because freeing is no part of loading.
        def load() -> tuple[Encode, list[Any]]:
            encode = open_file(job["source"])
            return encode, [encode(FIRST_WORD)]

        sample, (_, arrays) = measure(load)

    ids = np.concatenate(arrays).astype(np.uint64)
    powers = np.full(len(ids), HASH_BASE, dtype=np.uint64).cumprod()
    return sample | {"answer": f"{len(ids)} ids, hash {int(ids @ powers):016x}"}


def train(job: Json) -> Json:
    from rustbpe import Tokenizer

    tokenizer = Tokenizer()
    texts = iter([Path(job["text"]).read_bytes().decode()])
    size, pattern = job["vocab_size"], job["pattern"]
    sample, _ = measure(
        lambda: tokenizer.train_from_iterator(texts, size, pattern=pattern)
    )
    # Of the whole process, as for the program that it is compared with.
    sample["peak_bytes"] = peak_bytes()
    with open(job["output"], "w", encoding="ascii") as output:
        output.writelines(
            f"{base64.b64encode(bytes(token)).decode()} {rank}\n"
            for token, rank in tokenizer.get_mergeable_ranks()
        )
    return sample | {"answer": f"{tokenizer.vocab_size} tokens"}


def train_unigram(job: Json) -> Json:
    import io

    import sentencepiece

    model = io.BytesIO()
    # These settings leave the text as it is, and split it only before a space.
    sample, _ = measure(
        lambda: sentencepiece.SentencePieceTrainer.train(
            input=job["text"],
            model_writer=model,
            vocab_size=job["vocab_size"],
            num_threads=1,
            minloglevel=2,
            character_coverage=1.0,
            byte_fallback=True,
            max_sentence_length=1 << 20,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            split_by_unicode_script=False,
            split_by_number=False,
            bos_id=-1,
            eos_id=-1,
        )
    )
    sample["peak_bytes"] = peak_bytes()
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    lines = Path(job["held_out"]).read_bytes().decode().split("\n")
    return sample | {"answer": str(sum(map(len, tokenizer.encode(lines))))}


def apply_chat_template(job: Json) -> Json:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    lines = Path(job["chats"]).read_bytes().splitlines()
    chats = [json.loads(line)["messages"] for line in lines]
    # The first call compiles the template.
    tokenizer.apply_chat_template(chats[:1])
    sample, batch = measure(
        lambda: tokenizer.apply_chat_template(chats, return_dict=False)
    )
    with open(job["output"], "w", encoding="ascii") as output:
        output.writelines(json.dumps({"ids": ids}) + "\n" for ids in batch)
    return sample | {"answer": str(sum(map(len, batch)))}


def prepare_with_trl(job: Json) -> Json:
    import datasets
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel
    from trl import SFTConfig, SFTTrainer

    datasets.disable_progress_bars()
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    lines = Path(job["chats"]).read_bytes().splitlines()
    chats = datasets.Dataset.from_list([json.loads(line) for line in lines])
    # The trainer prepares its dataset as it is made. The model plays no part in that.
    model = GPT2LMHeadModel(GPT2Config(n_layer=1, n_head=1, n_embd=8))
    folder = str(Path(job["output"]).parent)
    config = SFTConfig(folder, use_cpu=True, bf16=False, report_to="none")
    sample, trainer = measure(
        lambda: SFTTrainer(
            model, config, train_dataset=chats, processing_class=tokenizer
        )
    )
    rows = trainer.train_dataset.select_columns(["input_ids", "labels"])
    with open(job["output"], "w", encoding="ascii") as output:
        output.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    return sample | {"answer": ""}


def convert_games(job: Json) -> Json:
    import chess.pgn

    def convert() -> None:
        with (
            open(job["games"], encoding="ascii") as games,
            open(job["output"], "w", encoding="ascii") as output,
        ):
            while game := chess.pgn.read_game(games):
                print(*(move.uci() for move in game.mainline_moves()), file=output)

    return measure(convert)[0] | {"answer": ""}


JOBS = {
    "rustbpe": train,
    "sentencepiece": train_unigram,
    "transformers": apply_chat_template,
    "trl": prepare_with_trl,
    "chess": convert_games,
}


def main() -> None:
    job = json.loads(os.environ["MERGEWALK_BENCH_JOB"])
    try:
        sample = JOBS.get(job["kind"], tokenize)(job)
    except ModuleNotFoundError as error:
        print(error.name, file=sys.stderr)
        sys.exit(NOT_INSTALLED)
    print(json.dumps(sample))


if __name__ == "__main__":
    main()
