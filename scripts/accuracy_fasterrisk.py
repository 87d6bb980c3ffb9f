"""FasterRisk (Liu, Zhong, Li, Seltzer and Rudin, 2022), run by the Python of its own environment.

Usage: python accuracy_fasterrisk.py FILE.npz ITEMS

It replaces the file's ``train``, ``truth`` and ``test`` with ``scores`` and ``seconds``.
"""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer

if __name__ == "__main__":
    path, items = sys.argv[1], int(sys.argv[2])
    given = dict(np.load(path))
    start = time.process_time()
    search = RiskScoreOptimizer(X=given["train"].astype(float), y=2.0 * given["truth"] - 1, k=items)
    search.optimize()
    _, _, points = search.get_models(0)
    np.savez(path, scores=given["test"] @ points, seconds=time.process_time() - start)
