"""From a hospital's tables to one labelled note for each stay."""
