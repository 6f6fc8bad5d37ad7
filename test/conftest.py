"""What every test shares: property tests that are the same on every run."""

from hypothesis import settings

settings.register_profile("tabv", derandomize=True, deadline=None, database=None)
settings.load_profile("tabv")
