"""Labels, augmentation, training and calibration."""
