"""The switches of the portal's flaws. The lab turns one on by making a file of its name."""

from pathlib import Path


def planted(flaw: str) -> bool:
    return Path("flaws", flaw).exists()
