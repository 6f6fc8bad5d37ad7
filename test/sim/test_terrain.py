"""Our height and ray queries, against MuJoCo's own rays through the geoms that wheels meet."""

import math

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabv.onboard.mission import Patch
from tabv.sim.conditions import SURFACES
from tabv.sim.scenery import add_scenery
from tabv.sim.terrain import Terrain

SPANS = st.tuples(st.integers(-15, 10), st.integers(1, 25)).map(
    lambda span: (span[0] / 10, sum(span) / 10)
)
PATCHES = st.builds(
    Patch,
    surface=st.sampled_from(list(SURFACES)),
    x=SPANS,
    y=SPANS,
    z=st.sampled_from([0.0, -0.3, 0.4]),
    slope_deg=st.sampled_from([0.0, -8.0, 12.0]),
    yaw_deg=st.sampled_from([0.0, 20.0, 90.0, -133.0]),
)


def scene(terrain, center_m=(0.0, 0.0)):
    spec = mujoco.MjSpec()
    for solid in add_scenery(spec, terrain, center_m, 1.5):
        spec.worldbody.add_geom(**solid.geom)
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def heights(surface, seed=0):
    terrain = Terrain([Patch(surface=surface, x=(-20, 20), y=(-20, 20), z=0.5)], (seed,))
    points = np.random.default_rng(0).uniform(-20, 20, (3000, 2)).tolist()
    return np.array([terrain.height_m(x, y) for x, y in points]) - 0.5


@settings(max_examples=30)
@given(st.lists(PATCHES, max_size=4))
def test_rays_agree_with_mujoco(world):
    terrain, rng = Terrain(world), np.random.default_rng(0)
    model, data = scene(terrain)
    misses = 0
    for _ in range(100):
        origin = np.array([*rng.uniform(-0.7, 0.7, 2), 1.2])
        direction = np.array([*rng.uniform(-0.3, 0.3, 2), -1.5])
        direction /= np.linalg.norm(direction)
        theirs_m = mujoco.mj_ray(model, data, origin, direction, None, 1, -1, np.zeros(1, np.int32))
        misses += abs(terrain.ray_m(origin, direction, 20.0) - theirs_m) > 1e-4
    assert misses <= 1  # a ray may find one of the hairline slivers that the scenery leaves out


def test_later_patches_win_and_the_floor_is_elsewhere():
    terrain = Terrain(
        [
            Patch(surface="flat", x=(0, 4), y=(-1, 1), z=0.5),
            Patch(surface="soft", x=(1, 2), y=(-3, 3), z=-0.3),
        ]
    )
    assert [terrain.height_m(x, 0.0) for x in (-1.0, 0.5, 1.5, 3.0, 1e4)] == [0, 0.5, -0.3, 0.5, 0]
    assert terrain.ground_at(1.5, 2.0).surface == SURFACES["soft"]


def test_a_ramp_rises_along_its_own_x_after_it_is_turned():
    terrain = Terrain([Patch(surface="flat", x=(-2, 2), y=(-1, 1), z=1, slope_deg=45, yaw_deg=90)])
    assert [terrain.height_m(0.5, y) for y in (-1.9, 1.9)] == pytest.approx([1.1, 4.9])
    assert terrain.height_m(1.5, 0.0) == 0.0


def test_rays_meet_walls_and_miss_the_sky():
    terrain = Terrain([Patch(surface="flat", x=(15, 16), y=(-1, 1), z=2)])
    assert terrain.ray_m((0, 0, 1), (1, 0, 0), 20.0) == pytest.approx(15.0)
    assert terrain.ray_m((0, 0, 1), (1, 0, 0), 10.0) == math.inf
    assert terrain.ray_m((0, 0, 1), (0, 0, 1), 20.0) == math.inf


def test_blocks_have_three_equally_likely_levels_on_a_third_of_a_metre():
    levels_m, counts = np.unique(heights("blocks").round(6), return_counts=True)
    assert levels_m == pytest.approx([-0.02, 0, 0.02])
    assert counts / counts.sum() == pytest.approx(1 / 3, abs=0.03)
    terrain, xs = Terrain([Patch(surface="blocks", x=(0, 9), y=(-1, 1))]), np.arange(1, 8, 0.001)
    edges_m = xs[1:][np.diff([terrain.height_m(x, 0.0) for x in xs]) != 0]
    assert np.diff(edges_m).min() == pytest.approx(0.33, abs=0.002)


def test_grass_spans_30_mm_about_its_patch():
    assert np.ptp(heights("grass")) == pytest.approx(0.029, abs=0.001)
    assert heights("grass").mean() == pytest.approx(0.0, abs=0.0005)


@pytest.mark.parametrize("surface", ["grass", "blocks"])
def test_the_seed_decides_the_relief(surface):
    assert np.array_equal(heights(surface, 1), heights(surface, 1))
    assert not np.array_equal(heights(surface, 1), heights(surface, 2))


@pytest.mark.parametrize("surface", SURFACES)
def test_the_model_stays_small_in_a_huge_world(surface):
    terrain = Terrain([Patch(surface=surface, x=(-500, 500), y=(-500, 500))])
    assert scene(terrain, (250.0, -3.0))[0].ngeom <= 11 * 11
