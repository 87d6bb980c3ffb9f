"""Slow, plain versions of the tokeniser and the scores, written from the docs, as oracles."""

import math
import unicodedata
from collections import Counter
from itertools import pairwise

import regex

PAIRED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}]&&[\p{L}\p{M}\p{Nl}]]"
TOKEN = regex.compile(
    rf"(?V1)(?P<paired>{PAIRED}+)|[[\p{{L}}\p{{N}}]--{PAIRED}]"
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--{PAIRED}]*"
)


def tokens(text):
    text = regex.sub(r"(?s)\[\*\*.{0,194}?\*\*\]", " ", text)
    text = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", text)
    found = []
    for stretch in regex.findall(r"[A-Za-z0-9\x80-\U0010ffff]+", text):
        stretch = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", stretch).lower())
        for match in TOKEN.finditer(stretch):
            run = match[0]
            found += map("".join, pairwise(run)) if match["paired"] and len(run) > 1 else [run]
    return [token for token in found if regex.search(r"(?V1)[\p{L}[\p{Thai}&&\p{M}]]", token)]


def score(method, a, n, b, total):
    p, q = a / n, b / total
    cells = [(a, b, n), (b - a, b, total - n), (n - a, total - b, n)]
    cells.append((total - b - n + a, total - b, total - n))
    if method == "chi_square":
        return sum((x - r * c / total) ** 2 / (r * c / total) for x, r, c in cells)
    if method == "mutual_information":
        return sum(x / total * math.log2(total * x / (r * c)) for x, r, c in cells if x)
    if method == "gnd":
        low, high = sorted([math.log(b), math.log(n)])
        return math.exp(-(high - math.log(a)) / (math.log(total) - low))
    return {"jlh": (p - q) * p / q, "percentage": a / b}[method]


def significant(texts, labels, label, method, min_doc_count=3):
    """(term, score, doc_count, bg_count) of every significant term, best first."""
    everywhere, within = Counter(), Counter()
    for text, its_label in zip(texts, labels, strict=True):
        everywhere.update(set(tokens(text)))
        if its_label == label:
            within.update(set(tokens(text)))
    n, total = list(labels).count(label), len(texts)
    rows = [
        (term, score(method, a, n, everywhere[term], total), a, everywhere[term])
        for term, a in within.items()
        if a >= min_doc_count and a * total > everywhere[term] * n
    ]
    return sorted(rows, key=lambda row: (-round(row[1], 11), row[0]))
