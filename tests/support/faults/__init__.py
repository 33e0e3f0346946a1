"""Faults, injected into the real service while simulated votes keep arriving."""
