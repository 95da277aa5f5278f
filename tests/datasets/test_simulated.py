import numpy as np
import pytest

from course_lib import datasets, stats


@pytest.mark.parametrize(("m", "model"), [(None, "VG2"), (1, "VG4")])
def test_a_fit_to_noiseless_data_recovers_the_listed_texture(m, model):
    loam = datasets.simulate_soil("loam", m=m, noise=0)
    fit = stats.fit_retention(loam.h_cm, loam.theta, model)
    np.testing.assert_allclose(fit.params, [0.078, 0.43, 0.036, 1.56], rtol=2e-3)


@pytest.mark.parametrize("power", [0, 1])
def test_the_noise_is_as_stated(power):
    sand = datasets.simulate_soil("sand", sets=4000, power=power, rng=0).groupby("h_cm").theta
    np.testing.assert_allclose(sand.std(), 0.01 * (sand.mean() / 0.43) ** power, rtol=0.05)


def test_water_contents_stay_possible():
    assert datasets.simulate_soil("sand", sets=50, noise=1, rng=0).theta.between(0, 1).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [("texture", "mud"), ("sets", 0), ("sets", 2.5), ("sets", 10**9), ("noise", -1),
     ("power", np.nan), ("m", 0), ("heads", []), ("heads", [-1, 2]), ("heads", [np.nan])],
)  # fmt: skip
def test_bad_input_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        datasets.simulate_soil(**{"texture": "sand"} | {name: value})
