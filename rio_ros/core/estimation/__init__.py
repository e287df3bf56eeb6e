"""One error-state Kalman filter: IMU increments and measurements in, states out."""
