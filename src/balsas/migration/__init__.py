"""Conversion of stored data from earlier formats. No other package knows those formats."""
