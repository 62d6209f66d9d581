"""The routes under /v1. Each returns the JSON of the command that it follows."""
