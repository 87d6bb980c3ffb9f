"""The same code as the commands run, as scikit-learn estimators over raw texts."""
