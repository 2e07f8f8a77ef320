"""Time Presidio's pattern recognisers, with no language model. This runs in the peers' environment.

Each line of standard input is a JSON list of texts. Its answer is the time, and each text's spans.
"""

import json
import sys
import time

import tldextract
from presidio_analyzer import predefined_recognizers

LEAST_SCORE = 0.4
KINDS = ["Email", "Phone", "CreditCard", "Iban", "UsSsn", "Ip"]
RECOGNISERS = [getattr(predefined_recognizers, f"{kind}Recognizer")() for kind in KINDS]

# The email recogniser calls this, which by default fetches the public suffix list.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)


def spans(text):
    return [
        (result.start, result.end)
        for recogniser in RECOGNISERS
        for result in recogniser.analyze(text, recogniser.supported_entities, None)
        if result.score >= LEAST_SCORE
    ]


if __name__ == "__main__":
    for line in sys.stdin:
        texts, start = json.loads(line), time.thread_time()
        found = list(map(spans, texts))
        print(json.dumps([time.thread_time() - start, found]), flush=True)
