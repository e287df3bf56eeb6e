"""One file for each measurement. A platform in `platforms.py` is a list of them.

Each has `apply`, which decides whether it holds in this step and updates the filter. `INPUTS` are the fields that it
reads from a step, and `MEMORY` those that it keeps in the filter. A `predict` gives the expected value and leaves its
Jacobian in `f.jacobian`.
"""
