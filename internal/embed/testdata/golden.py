# /// script
# dependencies = ["sentence-transformers", "tokenizers<1"]
# ///
"""Write the reference token ids and vectors for some texts, one JSON object a line.

    uv run golden.py MODEL < texts.jsonl > MODEL.jsonl

MODEL is a name under sentence-transformers, such as all-MiniLM-L6-v2.
"""

import base64
import json
import struct
import sys

from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found,unused-ignore]
from tokenizers import Tokenizer  # type: ignore[import-not-found,unused-ignore]


def compact(vector: list[float]) -> str:
    """Give a vector's direction as base64 of little-endian 16-bit integers."""
    scale = 32767 / max(map(abs, vector))
    packed = struct.pack(f"<{len(vector)}h", *(round(x * scale) for x in vector))
    return base64.b64encode(packed).decode()


def main(name: str) -> None:
    """Read {"text", "repeat"?, "embed"?} objects, and add "ids" and "vector"."""
    model = SentenceTransformer(f"sentence-transformers/{name}", device="cpu")
    tokenizer = Tokenizer.from_pretrained(f"sentence-transformers/{name}")
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)

    for line in sys.stdin:
        case = json.loads(line)
        text = case["text"] * case.get("repeat", 1)
        case["ids"] = tokenizer.encode(text).ids
        if case.pop("embed", False):
            case["vector"] = compact(model.encode(text).tolist())
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1])
