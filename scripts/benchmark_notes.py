"""Generate the benchmark corpus: long notes with Zipf's law, punctuation and a weak signal.

Usage: python scripts/benchmark_notes.py notes.csv [NOTES]
"""

import csv
import sys
from pathlib import Path

import numpy as np

NOTES = 43_765
WORDS = 130_000
PREVALENCE = 0.066
GAPS = {" ": 0.80, ", ": 0.06, ". ": 0.05, "\n": 0.06, ".\n\n": 0.01, ": ": 0.015, "-": 0.005}


def make_words(random: np.random.Generator, count: int, letters: str) -> list[str]:
    """Distinct made-up words, the commoner ones shorter."""
    words = dict.fromkeys(["the", "and", "no", "admission", "not", "without", "but", "denies"])
    while len(words) < count:
        length = 2 + random.poisson(min(6.5, 1.0 + 0.62 * np.log(len(words))))
        words["".join(letters[i] for i in random.integers(len(letters), size=length))] = None
    return list(words)


def generate(
    path: Path,
    notes: int = NOTES,
    length: int = 1300,
    seed: int = 0,
    letters: str = "abcdefghijklmnopqrstuvwxyz",
    classes: int = 2,
    patients: bool = False,
) -> Path:
    """Write ``id,text,label`` (and ``subject_id``) for notes of about ``length`` words."""
    random = np.random.default_rng(seed)
    words = make_words(random, WORDS, letters)
    weights = 1 / (np.arange(WORDS) + 2.7) ** 1.1
    # An urn draws a word in one step; every word is in it at least once.
    urn = np.repeat(np.arange(WORDS), np.maximum(1, weights / weights.sum() * 4e6).astype(int))
    numbers = [str(n) for n in range(500)] + ["[**2151-7-16**]", "[**Hospital1 18**]"] * 40
    spellings = np.array(words + [word.capitalize() for word in words] + numbers, object)
    gaps = np.repeat(np.array(list(GAPS), object), [round(1000 * p) for p in GAPS.values()])
    signal = random.choice(np.arange(100, 5000), (classes, 60))
    shares = [1 - PREVALENCE, PREVALENCE] if classes == 2 else None
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "text", "label", *["subject_id"] * patients])
        step = max(1, 1_000_000 // length)
        for start in range(0, notes, step):
            labels = random.choice(classes, min(step, notes - start), p=shares)
            sizes = np.maximum(3, random.gamma(6, length / 6, len(labels))).astype(int)
            ends, owner = sizes.cumsum(), np.repeat(labels, sizes)
            drawn = urn[random.integers(len(urn), size=ends[-1])]
            telling = np.flatnonzero((random.random(ends[-1]) < 3 / max(length, 30)) & (owner > 0))
            drawn[telling] = signal[owner[telling], random.integers(60, size=len(telling))]
            kind = random.random(ends[-1])
            drawn[kind < 0.10] += WORDS
            drawn[kind > 0.93] = 2 * WORDS + random.integers(len(numbers), size=(kind > 0.93).sum())
            pieces = np.empty(2 * ends[-1], object)
            pieces[::2] = spellings[drawn]
            pieces[1::2] = gaps[random.integers(len(gaps), size=ends[-1])]
            flat = pieces.tolist()
            for i, (end, size, label) in enumerate(zip(ends, sizes, labels, strict=True), start):
                text = "".join(flat[2 * (end - size) : 2 * end - 1])
                patient = [random.integers(notes * 2)] if patients else []
                writer.writerow([i, text, label, *patient])
    return Path(path)


if __name__ == "__main__":
    generate(Path(sys.argv[1]), *map(int, sys.argv[2:]))
