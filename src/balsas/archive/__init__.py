"""Folders of recordings: indexing their voices, here or on a cluster, and searching them."""
