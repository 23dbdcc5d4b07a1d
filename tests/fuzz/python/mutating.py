"""Changes that leave a file well-formed, and so get past its syntax to the code that uses its values."""

import json
import math
import re

NUMBERS = [0, 1, 2, 3, -1, 20, 40, 255, 256, 65536, 100_000, 2**24 + 1, 2**31, 2**32, 2**53 + 1, 2**63, -(2**63) - 1]
NUMBERS += [10**400, 0.5, -0.0, 1e-320, 1e6, -1e6, 1e30, 1e308, math.nan, math.inf, -math.inf]
WORDS = ["", " ", "0", "007", "1,5", "1,234", "1.234,5", "1 000", "1e999", "9" * 4400, "nan", "-", "true", "²", "٣"]
WORDS += ["é", "e\u0301", "İ", "\ufeff", "\0", "\x1c", "\x85", "\ud800", "\udcff", "a" * 300, "%00", "#", '"', "\\"]
WORDS += [".", "..", "/", "~", "~/", "*", "[", "a.png", "b.png", "A.PNG", "a.png/a.png", "a", "images", "train", "val"]
WORDS += ["cat", "_background_", "__ignore__", "sep=", "&a", "*a", "!!set"]
GAPS = [",", ";", "\t", "|", " ", ":", "=", "\n", "\r", '"']
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]
ELEMENT = re.compile(r"<(\w+)>(?=(.*?</\1>))", re.DOTALL)
TOKEN = re.compile(r'[^\s,;:=|"<>\[\]]+|[^<>]')


def mutate(data, choices):
    """None for a file that is not text."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    try:
        holder = [json.loads(text)]
        for _ in range(choices.randint(1, 3)):
            change_json(holder, choices)
        return json.dumps(holder[0] if holder else None).encode()
    except (ValueError, RecursionError):
        text = change_text(text, choices)
    return text.encode(choices.choice(ENCODINGS) if choices.random() < 0.02 else "utf-8", "replace")


def slots(value):
    """Each (container, key) within a JSON value."""
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


def change_json(holder, choices):
    if not (found := list(slots(holder))):
        return
    (parent, key), (other, other_key) = choices.choice(found), choices.choice(found)
    old, borrowed = parent[key], json.loads(json.dumps(other[other_key]))
    number, word, action = choices.choice(NUMBERS), choices.choice(WORDS), choices.random()
    if action < 0.1:
        del parent[key]
    elif action < 0.2 and isinstance(parent, list):
        parent.insert(key, json.loads(json.dumps(old)))
    elif action < 0.2:
        parent[choices.choice([word, str(other_key)])] = borrowed
    elif action < 0.55 and isinstance(old, str | int | float):
        parent[key] = word if isinstance(old, str) else choices.choice([number, choices.randint(-3, 45)])
    else:
        nested = json.loads("[" * 70 + "]" * 70)
        kinds = [number, word, borrowed, None, True, False, [], {}, [old], [[]], {word: old}, str(old), nested]
        parent[key] = choices.choice(kinds)


def change_text(text, choices):
    """Swaps, drops or repeats a word, a line or an XML element."""
    if choices.random() < 0.05:
        return text.replace(choices.choice(GAPS), choices.choice(GAPS))
    if choices.random() < 0.3:
        spans = [(match.start(), match.end(2)) for match in ELEMENT.finditer(text)]
        spans, odd = spans or [match.span() for match in re.finditer(r".*\n?", text)], []
    else:
        spans = [match.span() for match in TOKEN.finditer(text)]
        odd = [choices.choice(WORDS), choices.choice(GAPS), str(choices.choice(NUMBERS)), str(choices.randint(-3, 45))]
    (start, end), (first, last) = (choices.choice(spans or [(0, 0)]) for _ in range(2))
    old, borrowed = text[start:end], text[first:last]
    return text[:start] + choices.choice([*odd, *odd, "", 2 * old, borrowed, old + borrowed]) + text[end:]
