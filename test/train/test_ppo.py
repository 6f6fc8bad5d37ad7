import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tabv.onboard.observation import Motion
from tabv.train import ppo, rewards

REFERENCE = jnp.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])


def test_rewards_are_equations_4_and_5():
    rotation = Rotation.from_euler("ZX", [30.0, 20.0], degrees=True).as_matrix()
    motion = Motion(
        jnp.array([0.3, 0.0, 0.4]), jnp.array([0.8, 0.8, 0.0]), rotation, jnp.array([0, 1.25, 0])
    )
    change = jnp.array([0.1, 0.0, 0.0, 0.1])
    ground = [np.exp(-0.6), np.exp(-1.0), 1 / 6, 0.25, 0.25, 0.1]
    air = [np.exp(-1.0), np.exp(-4 * np.pi / 6), np.exp(-5 * np.pi / 4), 0.4]
    assert rewards.ground_reward(motion, REFERENCE, change) == pytest.approx(
        np.dot(rewards.GROUND_WEIGHTS, ground), abs=1e-5
    )
    assert rewards.air_reward(motion, REFERENCE, change) == pytest.approx(
        np.dot(rewards.AIR_WEIGHTS, air), abs=1e-5
    )


def test_advantages_are_discounted_sums_of_surprises_that_stop_where_a_turn_ends():
    value, reward = np.random.default_rng(0).random((2, 6))
    over = np.arange(6) == 2
    later = np.append(value[1:], 0.7) * ~over
    surprise = (1 - ppo.DISCOUNT) * reward + ppo.DISCOUNT * later - value
    decay = (ppo.DISCOUNT * ppo.TRACE_DECAY) ** np.arange(3)
    samples = ppo.Samples(None, None, None, None, value, reward, over)
    found = ppo.advantages(samples, jnp.array(0.7, jnp.float32))
    np.testing.assert_allclose(found[::3], surprise.reshape(2, 3) @ decay, atol=1e-6)
