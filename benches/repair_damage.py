"""Mask, replace and remove common words in real replies, and count the pages that are damaged.

    python benches/repair_damage.py replies.jsonl

Each line has a `text`. The judge is markdown-it-py, which the repairs themselves do not use.
"""

import json
import sys
from pathlib import Path

import stipule

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from markdown_pages import damage

WORDS = 'terms common = "the", "and", "example", "step", "note", "use", "of the", "you can", "name"'
RULES = [
    "forbid common fix mask",
    'forbid common fix mask with "(hidden)"',
    'forbid common fix replace with "other"',
    "forbid common fix remove",
    "each sentence forbid has common fix remove",
    "forbid url fix remove",
]

if __name__ == "__main__":
    texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_bytes().splitlines()]
    for body in RULES:
        rules = stipule.loads(f"{WORDS} mode m {{ error E {{ {body} }} }}")
        broken = [text for text in texts if not rules.check(text, "m").valid]
        fixes = [(text, rules.fix(text, "m")) for text in broken]
        harmed = [text for text, fixed in fixes if damage(text, fixed.text, "remove" in body)]
        mended = sum(fixed.result.valid for _, fixed in fixes)
        print(f"{body}: {len(broken)} replies, {mended} mended, {len(harmed)} damaged")
