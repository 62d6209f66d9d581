"""Forensic casework: a comparison that is validated for its own conditions, and its report."""
