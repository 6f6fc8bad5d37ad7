"""The MuJoCo vehicle, its worlds and sensors, and a model of PX4."""
