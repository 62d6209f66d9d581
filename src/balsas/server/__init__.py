"""The HTTP API and the workbench: parse, call a workflow, present."""
