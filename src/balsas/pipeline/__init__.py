"""The steps that all commands share: opening a system, and finding and choosing voices."""
