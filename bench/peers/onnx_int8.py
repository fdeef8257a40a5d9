"""ONNX Runtime on the int8 model, from text to unit vector. Its argument is the model's folder."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

import driver

BATCH = 32
MAX_TOKENS = 256


class Encoder:
    """A sentence encoder with the runtime's default threads and optimizations."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.session = onnxruntime.InferenceSession(
            str(folder / "onnx" / "model_quantized.onnx"), providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: list[str]) -> None:
        """Embed texts in batches of like length, which wastes the least on padding."""
        rows = sorted((self.tokenizer.encode(text).ids for text in texts), key=len)
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            ids = np.zeros((len(batch), len(batch[-1])), dtype=np.int64)
            for i, row in enumerate(batch):
                ids[i, : len(row)] = row
            mask = (ids != 0).astype(np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
            tokens = self.session.run(None, inputs)[0]
            sums = mask[:, None, :].astype(np.float32) @ tokens
            sums /= np.linalg.norm(sums, axis=-1, keepdims=True)


if __name__ == "__main__":
    driver.serve({"embed": Encoder(Path(sys.argv[1])).embed})
