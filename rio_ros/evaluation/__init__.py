"""Alignment, metrics, plots and reports."""
