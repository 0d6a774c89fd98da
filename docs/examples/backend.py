#!/usr/bin/env python3
"""A belay backend with no model: it calls a tool when told to, and repeats the rest.

Say `call TOOL {"id": 1}` to see a call go through the gate.
"""

import json
import sys


def send(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    if request["version"] != 1:
        send("error", message="this program speaks version 1 only")
        return
    last = request["messages"][-1]
    # Attachments come first, so the tester's own words are at the end.
    words = last["text"].rpartition("\n")[2].split(maxsplit=2)
    if last["role"] == "tool":
        send("text", text=f"{last['name']} gave {len(last['text'])} characters.")
    elif len(words) == 3 and words[0] == "call":
        send("call", name=words[1], arguments=words[2])
    else:
        send("text", text="You said: ")
        send("text", text=" ".join(words))
    send("done")


if __name__ == "__main__":
    main()
