"""Stored data of earlier formats, brought to the current one. No other folder knows them."""
