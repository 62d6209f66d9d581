"""From a recording to the speech that is compared: one analysis, whatever command follows."""
