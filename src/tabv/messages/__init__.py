"""The nodes' messages as bytes. Nothing here needs ROS, so that bags can share it."""
