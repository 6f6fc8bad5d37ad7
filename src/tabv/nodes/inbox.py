"""Subscriptions that are read when their node chooses, as bytes, without an executor.

An executor builds a wait set and a task for every message, and rclpy builds a checked Python
object for every field. Together they cost several times the control law. The handles used here
are the ones that rclpy's own executor uses, and are the same in Humble and Jazzy.
"""

from dataclasses import dataclass

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from tabv.messages.cdr import Reader, feed


def best_effort(depth: int = 1) -> QoSProfile:
    """A subscription with this hears any publisher. PX4's publishers are best-effort."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


@dataclass
class Input:
    subscription: Subscription
    reader: Reader
    depth: int
    messages: int = 0
    unreadable: int = 0


class Inbox:
    def __init__(self, node: Node) -> None:
        self.inputs: list[Input] = []
        self._node, self._group = node, _NotForTheExecutor()
        self._wait_set = None

    def subscribe(self, kind: type, topic: str, reader: Reader, qos: QoSProfile) -> None:
        subscription = self._node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group, raw=True
        )
        self.inputs.append(Input(subscription, reader, qos.depth))
        self._wait_set = None

    def drain(self, now_s: float) -> None:
        """Hand each reader what has arrived, in the order of subscription."""
        for source in self.inputs:
            take, kind = source.subscription.handle.take_message, source.subscription.msg_type
            for _ in range(source.depth):  # bounded, so that a flood cannot hold up the tick
                if (taken := take(kind, True)) is None:
                    break
                source.messages += 1
                source.unreadable += not feed(source.reader, taken[0], now_s)

    def wait(self, timeout_s: float) -> None:
        """Sleep until something has arrived, or for `timeout_s`."""
        wait_set = self._wait_set or rclpy_implementation.WaitSet(
            len(self.inputs), 0, 0, 0, 0, 0, self._node.context.handle
        )
        self._wait_set = wait_set
        wait_set.clear_entities()
        for source in self.inputs:
            wait_set.add_subscription(source.subscription.handle)
        wait_set.wait(round(timeout_s * 1e9))
