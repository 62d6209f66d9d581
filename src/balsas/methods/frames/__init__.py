"""What frame-based methods share: their front end, and an adapter for their models."""
