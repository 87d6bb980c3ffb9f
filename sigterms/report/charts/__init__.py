"""What each figure shows, as plain marks on two axes. The page and matplotlib both draw these."""
