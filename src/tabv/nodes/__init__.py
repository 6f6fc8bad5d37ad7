"""Thin rclpy shells around the onboard objects."""
