"""Writes the same few rows as Parquet in three ways, for `cargo test records`.

pip install pyarrow
python tests/references/rows.py
"""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).resolve().parent
TEXTS = ["plain", 'a, b; "c"\td', "two\r\nlines\n", "naïve 日本"]


def row(text: str) -> dict[str, object]:
    messages = [{"role": "user", "content": "Say it."}, {"role": "assistant", "content": text}]
    return {"score": float("nan"), "text": text, "messages": messages, "meta": {"title": text}, "input_ids": [496, 675]}


def main() -> None:
    table = pa.Table.from_pylist([row(text) for text in TEXTS])
    pq.write_table(table, HERE / "rows.parquet", compression="snappy", row_group_size=3, store_schema=False)
    pq.write_table(table, HERE / "rows-zstd.parquet", compression="zstd", data_page_version="2.0", use_dictionary=False)

    # The datasets library gives this type to a field whose keys differ from row to row.
    arguments = pa.array([json.dumps({"text": text}) for text in TEXTS], pa.json_())
    calls = pa.ListArray.from_arrays(range(len(TEXTS) + 1), pa.StructArray.from_arrays([arguments], ["arguments"]))
    pq.write_table(pa.table({"calls": calls}), HERE / "rows-json.parquet", store_schema=False)


if __name__ == "__main__":
    main()
