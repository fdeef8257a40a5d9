#!/usr/bin/env python3
"""Tell how much disk space is used and free, in gigabytes.

@readonly
"""

import argparse
import json
import os
import shutil

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--path", default="~", help="Any folder on the disk")
usage = shutil.disk_usage(os.path.expanduser(parser.parse_args().path))

print(json.dumps({f"{name}_gb": round(size / 1e9, 1) for name, size in usage._asdict().items()}))
