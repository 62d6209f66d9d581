"""The phonetic-class method (Ermolenko and Klimenko, 2013)."""
