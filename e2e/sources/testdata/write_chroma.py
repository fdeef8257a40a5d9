"""Writes a ChromaDB folder as Tool Box would, with vectors given so that no model is fetched."""

import importlib
import json
import sys

chromadb = importlib.import_module("chromadb")
client = chromadb.PersistentClient(sys.argv[1], chromadb.Settings(anonymized_telemetry=False))
other = client.create_collection("memories", embedding_function=None)
other.add(ids=["private"], documents=["Not a tool"], embeddings=[[0.0, 1.0]])

tools = client.create_collection("claude_tools", embedding_function=None)
cli = {"quickStart": "mcp-cli info sqlite", "examples": ["mcp-cli call sqlite/query"]}
skill = {"summary": "SQL tips", "when": "Before a query", "relatedTo": ["sqlite"]}
entries = {
    "sqlite": {"type": "MCP_Server", "description": "Outdated"},
    "sql-tips": {"type": "Skill", "description": "쿼리 작성 요령", "skillMeta": json.dumps(skill)},
    "deleted": {"type": "Tool", "description": "Deleted later"},
}
for name, fields in entries.items():
    tools.add(
        ids=[name],
        documents=[fields["description"]],
        metadatas=[{"name": name, **fields}],
        embeddings=[[1.0, 0.0]],
    )
tools.update(
    ids=["sqlite"],
    documents=["Query a database"],
    metadatas=[{"description": "Query a database", "mcpCli": json.dumps(cli)}],
    embeddings=[[1.0, 0.0]],
)
tools.delete(ids=["deleted"])
