"""The controllers and the selector that the learned ones are compared with."""
