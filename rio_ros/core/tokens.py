"""What a network reads for each 50 ms step: a stack of 3-vectors in the heading-agnostic frame (HACF).

Every row is a vector, so turning the frame about z is one operation on the whole token.
"""

from rio_ros.core.arrays import SAMPLES_PER_STEP

GYRO = slice(0, SAMPLES_PER_STEP)  # rad/s
ACCEL = slice(SAMPLES_PER_STEP, 2 * SAMPLES_PER_STEP)  # m/s², gravity removed
INTEGRALS = slice(20, 23)  # m/s: acceleration integrated with a short, a medium and a long memory
HEADING = 23  # a level unit vector that turns with the device; where it starts is arbitrary
BODY_AXES = slice(24, 27)  # the IMU's x, y and z; they reveal the mounting, so only rigid models read them
ROWS = 27
