"""A slow, obvious evaluator: what the kernel must compute.

A `Reply` is built from its parts, so it knows its units without segmenting anything. A rule is a
nested tuple, which `source` spells in the language and `select` and `value` compute by brute force.
"""

import re
from collections import defaultdict

FILLER = " \t\r\n*_"
GIVEN = {
    "values": ["Risk free", "curé", "tck 7", "we we", "free cure dose", "cure", 12],
    "prompt": "We risk free, we cure: the dose. Then we secure яд risk risk we",
}


class Run(tuple):
    """A span that knows how many words it counts as."""


class Reply:
    def __init__(self):
        self.text = ""
        self.units = defaultdict(list)
        self.hidden = []
        self.word_starts = []

    def write(self, text):
        self.text += text
        return len(self.text) - len(text), len(self.text)

    def mark(self, unit, start):
        self.units[unit].append((start, len(self.text)))

    def is_prose(self, at):
        return not any(start <= at < end for start, end in self.hidden)

    def words(self, start, end):
        return sum(start <= at < end for at in self.word_starts)


def leftmost_longest(spans):
    kept = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def term_matches(terms, stem, text, flags=re.IGNORECASE, marks=" *"):
    for term in terms:
        gap = rf"(?=[{marks}\r\n])[{marks}]*(?:\r?\n(?! *[*-] ))?[{marks}]*"
        body = gap.join(map(re.escape, term.split())) + (r"\w*" if stem else r"(?!\w)")
        for match in re.finditer(rf"(?<!\w)(?=({body}))", text, flags):
            yield match.span(1)


def pattern_matches(pattern, text):
    """Try every start with every end. The lookahead pins the end, and keeps the context."""
    for end in range(1, len(text) + 1):
        pinned = re.compile(rf"(?:{pattern})(?=(?s:.{{{len(text) - end}}})\Z)")
        yield from ((start, end) for start in range(end) if pinned.match(text, start))


def joined(spans):
    """Make one span of those that overlap."""
    kept = []
    for span in sorted(spans):
        size = getattr(span, "size", 0)
        if kept and span[0] < kept[-1][1]:
            last = kept.pop()
            span, size = (last[0], max(last[1], span[1])), max(size, last.size)
        kept.append(Run(span))
        kept[-1].size = size
    return kept


def copies(source, text):
    known = " {} ".format(" ".join(re.findall(r"\w+", source.lower())))
    numbers = {n.start(1) for n in re.finditer(r"(?m)(?:^ *|[^\w\s] +)(\d\d?)(?=[.)]\s)", text)}
    words, runs = [w for w in re.finditer(r"\w+", text) if w.start() not in numbers], []
    for first in range(len(words)):
        for last in range(first, len(words)):
            if " {} ".format(" ".join(w[0].lower() for w in words[first : last + 1])) not in known:
                break
            runs.append(Run((words[first].start(), words[last].end())))
            runs[-1].size = last + 1 - first
    return joined(runs)


def bears_luhn(text):
    digits = [int(c) for c in reversed(text) if c.isdigit()]
    return sum(sum(divmod(d * (1 + i % 2), 10)) for i, d in enumerate(digits)) % 10 == 0


def bears_iban(text):
    text = text.replace(" ", "")
    return int("".join(str(int(c, 36)) for c in text[4:] + text[:4])) % 97 == 1


def is_one_of(values, text):
    def spelled(value):
        return re.sub(r"\s+|(?<=\w)-(?=\w)", " ", str(value).lower())

    text = re.sub(r"^(?:[-•*]|1\.|##) ", "", text).strip(FILLER)
    number = re.fullmatch(r"\W*(\d+)\W*", text)
    return spelled(number[1] if number else text) in map(spelled, values)


def inside(at, spans):
    return next(((start, end) for start, end in spans if start <= at < end), None)


def touching(reply, start, end, also=""):
    return not reply.text[start:end].strip(FILLER + also)


def near(reply, earlier, later, reach):
    if not reach:
        return touching(reply, earlier[1], later[0])
    sentence = inside(later[0], reply.units["sentence"])
    return bool(sentence) and earlier[1] > sentence[0] and reply.words(earlier[1], later[0]) < reach


def related(relation, reach, span, others, reply):
    if relation == "after":
        return any(near(reply, other, span, reach) for other in others if other[1] <= span[0])
    if relation == "before":
        later = [other for other in others if other[0] >= span[1]]
        return bool(later) and near(reply, span, later[0], reach)
    around = inside(span[0], others)
    if around and relation == "at start of":
        return touching(reply, around[0], span[0], '"')
    if around and relation == "at end of":
        return touching(reply, span[1], around[1])
    return bool(around)


def select(node, reply):
    match node:
        case ("unit", name):
            return reply.units[name]
        case ("terms", terms, stem, anywhere):
            spans = term_matches(terms, stem, reply.text)
            return leftmost_longest(s for s in spans if anywhere or reply.is_prose(s[0]))
        case ("pattern", pattern, anywhere):
            urls = [start for start, _ in reply.units["url"]]
            # The generated rules use only patterns whose first match is also their longest.
            tries = (re.compile(pattern).match(reply.text, at) for at in range(len(reply.text)))
            spans = (match.span() for match in tries if match)
            return leftmost_longest(
                s for s in spans if anywhere or reply.is_prose(s[0]) or s[0] in urls
            )
        case ("exactly", term):
            spans = term_matches([term], False, reply.text, flags=0)
            return leftmost_longest(s for s in spans if reply.is_prose(s[0]))
        case ("given", anywhere):
            spans = term_matches(map(str, GIVEN["values"]), False, reply.text, marks=r" *`\-")
            return leftmost_longest(s for s in spans if anywhere or reply.is_prose(s[0]))
        case ("copy of prompt",):
            return copies(GIVEN["prompt"], reply.text)
        case ("on", negate, domain):
            return [
                span for span in reply.units["url"] if ".x.org".endswith(f".{domain}") != negate
            ]
        case ("or", a, b):
            return leftmost_longest(select(a, reply) + select(b, reply))
        case ("relate", a, negate, relation, reach, b):
            others = select(b, reply)
            return [
                s for s in select(a, reply) if related(relation, reach, s, others, reply) != negate
            ]
        case ("where", a, condition):
            return [s for i, s in enumerate(select(a, reply), 1) if value(condition, reply, s, i)]
        case ("first" | "last" as which, a, group):
            groups = [within(a, reply, span) for span in select(group, reply)]
            return [spans[0 if which == "first" else -1] for spans in groups if spans]
        case ("repeated", a):
            spans = select(a, reply)
            texts = [reply.text[start:end].lower().replace("\r", "") for start, end in spans]
            return [span for i, span in enumerate(spans) if texts[i] in texts[:i]]
    raise ValueError(node)


def within(node, reply, unit):
    return [span for span in select(node, reply) if unit[0] <= span[0] < unit[1]]


def value(node, reply, unit, index):
    match node:
        case int():
            return node
        case ("words",):
            return getattr(unit, "size", 0) or reply.words(*unit)
        case ("index",):
            return index
        case ("count", a):
            return len(within(a, reply, unit))
        case ("words in", a):
            return sum(value(("words",), reply, span, 0) for span in within(a, reply, unit))
        case ("has", a):
            return bool(within(a, reply, unit))
        case ("is", a):
            return bool(inside(unit[0], select(a, reply)))
        case ("is one of values",):
            return is_one_of(GIVEN["values"], reply.text[unit[0] : unit[1]])
        case ("not", a):
            return not value(a, reply, unit, index)
        case (operator, a, b):
            x, y = value(a, reply, unit, index), value(b, reply, unit, index)
            results = {"and": x and y, "either": x or y, "<": x < y, ">=": x >= y, "=": x == y}
            return (results | {"!=": x != y, ">": x > y, "<=": x <= y})[operator]
    raise ValueError(node)


def findings(rule, reply):
    """List the spans at which a rule fires."""
    units, condition, verb, test = rule
    spans = []
    for index, unit in enumerate(select(units, reply), 1):
        if condition and not value(condition, reply, unit, index):
            continue
        if verb == "forbid spans":
            spans += within(test, reply, unit)
        elif value(test, reply, unit, index) == (verb == "forbid"):
            whole = units == ("unit", "reply")
            spans.append((0, len(reply.text.rstrip())) if whole else unit)
    return spans


def source(node, definitions):
    def spell(part):
        return f"({source(part, definitions)})"

    match node:
        case int():
            return str(node)
        case ("unit", name) | (name,):
            return name
        case ("terms", terms, stem, anywhere):
            name, listed = f"list{len(definitions)}", ", ".join(f'"{term}"' for term in terms)
            definitions.append(f"{'stems' if stem else 'terms'} {name} = {listed}")
            return name + " anywhere" * anywhere
        case ("pattern", pattern, anywhere):
            return f"/{pattern}/" + " anywhere" * anywhere
        case ("exactly", term):
            return f'exactly "{term}"'
        case ("given", anywhere):
            return "values" + " anywhere" * anywhere
        case ("on", negate, domain):
            return f'url {"not " * negate}on "{domain}"'
        case ("relate", a, negate, relation, reach, b):
            return (
                f"{spell(a)} {'not ' * negate}{relation} {spell(b)}"
                + f" within {reach} words" * bool(reach)
            )
        case ("first" | "last" as which, a, group):
            return f"{which} {spell(a)} per {spell(group)}"
        case (prefix, a):
            return f"{prefix} {spell(a)}"
        case (operator, a, b):
            return f"{spell(a)} {operator.replace('either', 'or')} {spell(b)}"
    raise ValueError(node)


def rule_source(rule):
    units, condition, verb, test = rule
    definitions = ["given values", "given prompt"]
    each = f"each ({source(units, definitions)})"
    each += f" where ({source(condition, definitions)})" if condition else ""
    check = f"{verb.split()[0]} {source(test, definitions)}"
    return "\n".join([*definitions, f"mode m {{ error E {{ {each} {check} }} }}"])
