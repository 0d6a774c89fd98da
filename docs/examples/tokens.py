#!/usr/bin/env python3
"""Counts the tokens of an engagement's pages, as captured and as a model reads them through belay.

Usage: tokens.py TOKENIZER_JSON [BELAY_FLAG...]
It needs belay on the PATH, and version 1 of the package tokenizers.
"""

import json
import statistics
import subprocess
import sys

from tokenizers import Tokenizer

PAGES = "~m GET ~c 200 ~ts text/html !~sent"


def belay(*args: str) -> str:
    command = ["belay", "--burp", "off", *sys.argv[2:], *args]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode(errors="replace")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    tokenizer = Tokenizer.from_file(sys.argv[1]).compile()
    ids = [str(json.loads(line)["id"]) for line in belay("history", "--json", PAGES).splitlines()]
    if not ids:
        sys.exit("the engagement has no pages; import some traffic first")
    for name, flags in ("whole", ["--redacted", "--mode", "off"]), ("view", ["--view"]):
        counts = [len(tokenizer.encode(belay("show", page, *flags)).ids) for page in ids]
        print(f"{name}: median {statistics.median(counts):.0f}, largest {max(counts)}, of {len(ids)} pages")


if __name__ == "__main__":
    main()
