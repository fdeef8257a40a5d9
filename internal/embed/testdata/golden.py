# /// script
# dependencies = ["huggingface-hub", "numpy", "onnxruntime", "tokenizers<1"]
# ///
"""Write the reference token ids and vectors for some texts, one JSON object a line.

    uv run golden.py MODEL < texts.jsonl > MODEL.jsonl

MODEL is a name under sentence-transformers. Ids come from Hugging Face's
tokenizers, vectors from the float ONNX export in the model's own repository.
"""

import base64
import json
import sys

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession  # type: ignore[import-untyped]
from tokenizers import Tokenizer


def pooled(session: InferenceSession, ids: list[int]) -> str:
    """Give the mean token vector as base64 of little-endian 16-bit integers."""
    row = np.array([ids], dtype=np.int64)
    inputs = {
        "input_ids": row,
        "attention_mask": np.ones_like(row),
        "token_type_ids": np.zeros_like(row),
    }
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    scaled = np.rint(vector / np.abs(vector).max() * 32767).astype("<i2")
    return base64.b64encode(scaled.tobytes()).decode()


def main(model: str) -> None:
    """Read {"text", "repeat"?, "embed"?} objects, and add "ids" and "vector"."""
    repository = f"sentence-transformers/{model}"
    with open(hf_hub_download(repository, "sentence_bert_config.json")) as file:
        limit = json.load(file)["max_seq_length"]
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit)
    session = InferenceSession(hf_hub_download(repository, "onnx/model.onnx"))

    for line in sys.stdin:
        case = json.loads(line)
        case["ids"] = tokenizer.encode(case["text"] * case.get("repeat", 1)).ids
        if case.pop("embed", False):
            case["vector"] = pooled(session, case["ids"])
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1])
