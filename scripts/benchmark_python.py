"""Time the Python names beside their peers, in one process: python scripts/benchmark_python.py FILE

Imports and reading the file are left out on both sides.
"""

import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

from peer import pipeline, read
from sklearn.calibration import CalibratedClassifierCV

import sigterms


def seconds(work: Callable[[], object]) -> float:
    """One call's time: the best of several runs, unless a single call is long."""
    timer = timeit.Timer(work)
    calls, total = timer.autorange()
    return min([total, *timer.repeat(4 if total < 1 else 0, calls)]) / calls


def main(path: Path) -> None:
    notes, peer = read(path), pipeline()
    texts, labels = notes["text"].tolist(), notes["label"].to_numpy() == 1
    note = sorted(texts, key=len)[len(texts) // 2 : len(texts) // 2 + 1]
    logistic, compact = sigterms.SignificantTermsClassifier(), sigterms.CompactClassifier()
    vectorizer, counter = sigterms.SignificantTermsVectorizer(), sigterms.TermCountClassifier()

    def compare(title: str, ours: Callable[[], object], theirs: float) -> None:
        mine = seconds(ours)
        print(f"| {title} | {mine:.3g} s | {theirs:.3g} s | {theirs / mine:.1f} |", flush=True)

    fit = seconds(lambda: peer.fit(texts, labels))
    compare("`SignificantTermsClassifier.fit`", lambda: logistic.fit(texts, labels), fit)
    compare("`CompactClassifier.fit`", lambda: compact.fit(texts, labels), fit)
    if len(texts) < 10_000:  # It fits the pipeline six times, as CompactClassifier does its model.
        calibrated = CalibratedClassifierCV(pipeline(), cv=5, ensemble=False)
        title = "`CompactClassifier.fit`, beside a calibrated pipeline"
        compare(
            title,
            lambda: compact.fit(texts, labels),
            seconds(lambda: calibrated.fit(texts, labels)),
        )
    compare("`TermCountClassifier.fit`", lambda: counter.fit(texts, labels), fit)
    compare(
        "`SignificantTermsVectorizer.fit_transform`",
        lambda: vectorizer.fit_transform(texts, labels),
        fit,
    )
    compare("`significant_terms`", lambda: sigterms.significant_terms(texts, labels), fit)
    predict = seconds(lambda: peer.predict_proba(texts))
    compare("`predict_proba`", lambda: compact.predict_proba(texts), predict)
    with tempfile.TemporaryDirectory() as folder:
        compact.save(Path(folder, "model.json"))
        saved = sigterms.load_model(folder)
    one = seconds(lambda: peer.predict_proba(note))
    compare("one note, `load_model(...).predict_proba`", lambda: saved.predict_proba(note), one)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
