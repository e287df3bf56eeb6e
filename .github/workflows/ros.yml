# Builds and tests against real ROS 2 releases. This workflow has not been run yet.
name: ROS 2
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, lyrical]
    runs-on: ubuntu-latest
    container: ros:${{ matrix.distro }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          path: src/rio_ros
      - name: Install the rosdep keys
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
      - name: Test
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          src/rio_ros/scripts/test
      - name: Build with colcon and run the result
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          source src/rio_ros/.venv/bin/activate
          python -m colcon build
          source install/setup.bash
          ros2 run rio_ros rio demo
          ros2 launch rio_ros rio.launch.py --show-args
