"""Describes the interpreter that runs it."""

import json
import sys

json.dump(
    {
        "executable": getattr(sys, "_base_executable", sys.executable),
        "version": sys.version_info[:3],
        "prefix": sys.base_prefix,
        "path": [entry for entry in sys.path if entry],
        "stdlib": sorted(getattr(sys, "stdlib_module_names", ())),
    },
    sys.stdout,
)
