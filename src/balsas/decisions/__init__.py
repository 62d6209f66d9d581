"""What needs a whole gallery: thresholds, the closed-set ratio, SVMs, and descending a tree."""
