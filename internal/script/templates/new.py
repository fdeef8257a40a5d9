#!/usr/bin/env python3
"""Greet someone. Replace this with what the script does: search matches it."""


def main(name: str = "world") -> dict[str, str]:
    """Take the tool's arguments, and return its result.

    Args:
        name: Who to greet
    """
    return {"greeting": f"Hello, {name}!"}
