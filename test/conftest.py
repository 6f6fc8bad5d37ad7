"""What every test shares: property tests that are the same on every run, and ROS."""

import pytest
from hypothesis import settings

settings.register_profile("tabv", derandomize=True, deadline=None, database=None)
settings.load_profile("tabv")


@pytest.fixture(scope="session")
def ros():
    return pytest.importorskip(
        "rclpy", reason="needs ROS 2: its wheels exist only for x86-64 Linux, and none is sourced"
    )


@pytest.fixture(scope="session")
def px4_msgs(ros):
    from tabv.nodes.px4_bindings import load_messages

    return load_messages(print)


@pytest.fixture(scope="session")
def serialization(ros):
    import rclpy.serialization

    return rclpy.serialization
