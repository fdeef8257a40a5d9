"""What the drivers share: a request a line on stdin, and its nanoseconds on stdout."""

import json
import sys
import time
from collections.abc import Callable, Mapping

Work = Callable[[list[str]], None]


def serve(works: Mapping[str, Work]) -> None:
    """Answer requests of the form {"work": name, "texts": [...]} until the input ends."""
    for line in sys.stdin:
        request = json.loads(line)
        work, texts = works[request["work"]], request["texts"]
        start = time.perf_counter_ns()
        work(texts)
        print(time.perf_counter_ns() - start, flush=True)
