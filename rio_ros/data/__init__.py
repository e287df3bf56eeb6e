"""Bags, tables and datasets in; trajectories and model files in and out."""
