"""From steps to calibrated predictions."""
