"""The group-delay method (Bastys, Kisel and Šalna, 2010)."""
