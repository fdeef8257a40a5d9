"""ChromaDB in process, with its own embedding code. Its argument is the model's folder.

The collection is kept in the working folder.
"""

import sys
from functools import partial
from pathlib import Path

import chromadb
from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

import driver

BATCH = 5000
RESULTS = 8
DIMENSIONS = 384


class Index:
    """One persistent collection. The model is loaded at its first use."""

    def __init__(self, model: Path) -> None:
        client = chromadb.PersistentClient("chroma", chromadb.Settings(anonymized_telemetry=False))
        self.collection = client.get_or_create_collection(
            "tools", embedding_function=None, metadata={"hnsw:space": "cosine"}
        )
        self.model = model
        self.encoders: dict[bool, ONNXMiniLM_L6_V2] = {}

    def embed(self, text: str, padded: bool) -> object:
        """Give a text's vector. As shipped, ChromaDB pads every text to 256 tokens."""
        if padded not in self.encoders:
            encoder = self.encoders[padded] = ONNXMiniLM_L6_V2(["CPUExecutionProvider"])
            encoder.DOWNLOAD_PATH, encoder.EXTRACTED_FOLDER_NAME = self.model, "."
            if not padded:
                encoder.tokenizer.no_padding()
        return self.encoders[padded]([text])[0]

    def hold(self, texts: list[str]) -> None:
        """Make the collection hold exactly these documents, keeping what an earlier run added."""
        wanted = {str(i): text for i, text in enumerate(texts)}
        stored = self.collection.get(include=["documents"])
        for key, text in zip(stored["ids"], stored["documents"], strict=True):
            if wanted.get(key) == text:
                del wanted[key]
            else:
                self.collection.delete(ids=[key])
        keys = list(wanted)
        for start in range(0, len(keys), BATCH):
            ids = keys[start : start + BATCH]
            documents = [wanted[key] for key in ids]
            vectors = [self.embed(text, padded=False) for text in documents]
            self.collection.add(ids=ids, documents=documents, embeddings=vectors)

    def nearest(self, vector: object) -> None:
        """Search by a vector."""
        if not self.collection.query(query_embeddings=[vector], n_results=RESULTS)["ids"][0]:
            raise LookupError("the collection is empty")

    def query(self, texts: list[str], padded: bool) -> None:
        """Search by a text."""
        self.nearest(self.embed(texts[0], padded))


if __name__ == "__main__":
    index = Index(Path(sys.argv[1]))
    driver.serve(
        {
            "hold": index.hold,
            "query": partial(index.query, padded=False),
            "query padded": partial(index.query, padded=True),
            "query by vector": lambda _: index.nearest([1.0] * DIMENSIONS),
        }
    )
