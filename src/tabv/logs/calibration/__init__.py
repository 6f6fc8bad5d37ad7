"""A vehicle's hover thrust, thrust curve and rate response, from its PX4 flight log."""
