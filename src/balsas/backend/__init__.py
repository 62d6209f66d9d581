"""The back end: from a method's features to a bounded likelihood ratio, in replaceable stages."""
