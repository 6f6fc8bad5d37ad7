"""The benchmark's suites."""
