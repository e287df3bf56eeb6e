"""Validated samples to 50 ms steps: resampling, gravity alignment and tokens."""
