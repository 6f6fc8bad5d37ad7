"""What flies. No ROS and no clock: every driver passes time in."""
