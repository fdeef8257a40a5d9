#!/usr/bin/env python3
"""Get the current date and time, here or in another time zone.

@readonly
"""

import sys
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


def main(zone: str = "") -> str:
    """Tell the time.

    Args:
        zone: An IANA name such as Asia/Tokyo; without it, this machine's zone
    """
    try:
        now = datetime.now(ZoneInfo(zone)) if zone else datetime.now().astimezone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        sys.exit(f"There is no time zone {zone!r}. Give a name such as Europe/Paris.")
    return f"Current time is: {now.isoformat(sep=' ', timespec='seconds')}"
