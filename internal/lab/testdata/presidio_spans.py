"""Reads one JSON string a line, and answers each with the spans that Presidio finds in it and the CPU time that this took."""

import json
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine

# Presidio's entity types, and the kinds of the lab's truth that they correspond to.
KINDS: dict[str, str] = {
    "PERSON": "name",
    "EMAIL_ADDRESS": "email",
    "PHONE_NUMBER": "phone",
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "US_SSN": "national_id",
    "US_ITIN": "national_id",
    "LOCATION": "address",
    "DATE_TIME": "birth",
}

# The score of a phone number with no telling word near it. Below this are the patterns that Presidio itself calls weak.
THRESHOLD: float = 0.4


def refuse_network(event: str, _arguments: tuple[object, ...]) -> None:
    """Ends the script if a library looks up a host or connects to one, or starts a program that could, such as pip."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "subprocess.Popen"):
        sys.exit(f"Presidio must stay offline, but attempted {event}")


def analyze(engine: AnalyzerEngine, text: str) -> dict[str, object]:
    """Returns the answer for one text. Its offsets count characters."""
    start = time.process_time_ns()
    results = engine.analyze(text, language="en", entities=list(KINDS), score_threshold=THRESHOLD)
    nanoseconds = time.process_time_ns() - start
    spans = [{"start": result.start, "end": result.end, "kind": KINDS[result.entity_type]} for result in results]
    return {"spans": spans, "nanoseconds": nanoseconds}


def main() -> None:
    sys.addaudithook(refuse_network)
    # Presidio accepts a mail address only under a known suffix. The bundled list saves a download, but lacks the lab's two.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None, extra_suffixes=("test", "example"))
    engine = AnalyzerEngine()
    analyze(engine, "Jane Doe, jane@mail.test, (202) 555-0100")  # loads what Presidio leaves until its first use
    for line in sys.stdin.buffer:
        print(json.dumps(analyze(engine, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
