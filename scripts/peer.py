"""The scikit-learn script that a user would write: python scripts/peer.py FILE --help"""

import argparse
import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline


def read(path: Path) -> pd.DataFrame:
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    if path.suffix == ".jsonl":
        return pd.read_json(path, lines=True)
    return pd.read_csv(path, keep_default_na=False)


def pipeline(vocab: int = 25) -> Pipeline:
    return make_pipeline(
        CountVectorizer(),
        SelectKBest(chi2, k=vocab),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--vocab", type=int, default=25)
    parser.add_argument("--cv", type=int)
    parser.add_argument("--bigrams", action="store_true", help="only count words and pairs")
    parser.add_argument("--save", type=Path, help="pickle the pipeline")
    parser.add_argument("--model", type=Path, help="predict with a pickled pipeline")
    given = parser.parse_args()
    notes = read(given.file)
    if given.model:
        risks = pickle.loads(given.model.read_bytes()).predict_proba(notes["text"])[:, 1]
        notes[["id"]].assign(risk=risks, flag=(risks > 0.5) * 1).to_csv(sys.stdout, index=False)
        return
    if given.bigrams:
        CountVectorizer(ngram_range=(1, 2)).fit_transform(notes["text"])
        return
    train, test = train_test_split(notes, test_size=0.2, random_state=0, stratify=notes["label"])
    model = pipeline(given.vocab)
    if given.cv:
        print(cross_val_score(model, train["text"], train["label"] == 1, cv=given.cv))
    risks = model.fit(train["text"], train["label"] == 1).predict_proba(test["text"])[:, 1]
    print(
        average_precision_score(test["label"] == 1, risks), roc_auc_score(test["label"] == 1, risks)
    )
    if given.save:
        given.save.write_bytes(pickle.dumps(model))


if __name__ == "__main__":
    main()
