#!/usr/bin/env python3
"""Count the days between two calendar dates, and tell their weekdays.

@readonly
"""

from datetime import date


def main(start: date, end: date) -> dict[str, object]:
    """Subtract the dates.

    Args:
        start: The first date, as YYYY-MM-DD
        end: The second date
    """
    return {"days": (end - start).days, "start": f"{start:%A}", "end": f"{end:%A}"}
