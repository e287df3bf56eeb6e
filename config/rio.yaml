# The node's parameters at their defaults. Copy this file and pass it as params_file.
/**:
  ros__parameters:

    # A shipped model's name or a model file.
    model: "auto"

    # The fixed frame in which the pose is given.
    odom_frame: "odom"

    # The frame whose pose and twist are published, such as base_link. Empty: the IMU's own frame.
    base_frame: ""

    # The IMU's pose in base_frame as 'x y z roll pitch yaw', in m and rad, like a URDF origin.
    # Empty: read from /tf_static.
    mounting: ""

    # Broadcast the pose on /tf. Leave it off if anything else gives the same frame a parent.
    publish_tf: false

    # An Odometry or stamped twist topic with the wheels' speed, or auto. Empty: none.
    wheels: ""

    # A FluidPressure topic that gives the height, or auto. Empty: none.
    barometer: ""

    # A MagneticField topic that bounds the heading's drift, or auto. Empty: none.
    magnetometer: ""

    # An Odometry topic to learn the rig from while it works. Empty: none.
    teacher: ""

    # The file in which rio/save_model keeps what was taught. Once it exists, it is loaded in place
    # of model.
    saved_model: ""

    # Also write saved_model when the node is stopped.
    save_on_shutdown: false

    # The frame of the position fixes and of rio/odom_map.
    map_frame: "map"

    # Broadcast map_frame to odom_frame after the first fix. That odom_frame must be this node's
    # own.
    publish_map_tf: false

    # A NavSatFix topic whose fixes place the track on an east-north-up map. Empty: none.
    gnss: ""

    # That map's origin as 'latitude longitude altitude', in degrees and m. Empty: the first fix.
    map_origin: ""

    # How often rio/odom and its transform are published, in Hz, up to the IMU's rate. From 1 to
    # 10000.
    output_rate: 20.0

    # Run as a lifecycle node, which waits for a manager such as Nav2's to activate it.
    managed: false

    # Unit of the acceleration. One of auto, m/s2, g.
    accel_unit: "auto"

    # Unit of the angular velocity. One of auto, rad/s, deg/s.
    gyro_unit: "auto"

    # Negate the acceleration, for sensors whose upward axis reads -9.81 at rest.
    invert_accel: false

    # Negate one mirrored axis, or the whole gyro, from the first sample on. One of none, accel_x,
    # accel_y, accel_z, gyro, gyro_x, gyro_y, gyro_z.
    invert_axis: "none"

    # Which times to use. auto: the header's, or the receive times if the header's do not advance.
    # One of auto, header, receive.
    stamps: "auto"

    # Use gyro and acceleration even where the driver marks them as absent with a covariance of -1.
    ignore_covariance_flag: false

    # How the model adapts while it runs. causal: when it is unsure, affecting later outputs only.
    # paper: as published, looking 6.4 s ahead, for recordings only. naive: on every batch. off:
    # never. One of causal, naive, off. Can be set while running.
    adaptation: "causal"

    # The learning rate of test-time training. -1: the model's own. From -1 to 1.
    adaptation_learning_rate: -1.0

    # Gradient steps for each 6.4 s batch. 0 freezes the weights. -1: the model's own. From -1 to
    # 20.
    adaptation_steps: -1

    # Train on a batch whose mean ensemble variance is at least this, in (m/s)². -1: the model's
    # own. From -1 to 1000.
    adaptation_update_above: -1.0

    # Restore the trained weights when one step's ensemble variance is under this, in (m/s)². -1:
    # the model's own. From -1 to 1000.
    adaptation_restore_below: -1.0
