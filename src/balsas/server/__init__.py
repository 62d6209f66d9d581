"""The HTTP API and its web page, the workbench. Routes parse, call the library, and present."""
