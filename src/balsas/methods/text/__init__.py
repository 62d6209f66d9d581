"""Methods for fixed and prompted text, which also check what was said."""
