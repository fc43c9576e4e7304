import numpy as np
import pytest

from byroad.views.map.colours import FULL, NO_VALUE, STEPS, Scale

# The share of light that each kind of eye takes from linear red, green and blue, roughly.
EYES = {"usual": (0.21, 0.72, 0.07), "no red cones": (0.11, 0.81, 0.08), "no green cones": (0.29, 0.67, 0.04)}


def test_outliers_do_not_wash_out_the_colours():
    values = np.random.default_rng(0).normal(100, 10, 1000)
    scale = Scale.spanning(np.append(values, [1e12, -1e12, np.inf]), "", "value")
    assert np.ptp(np.quantile(scale.shades(values), [0.25, 0.75])) > STEPS / 3


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("show", ["value", "uncertainty"])
def test_higher_is_darker_for_every_eye(show, eye):
    light = (Scale.spanning(np.arange(9.0), "", show).palette[FULL:] / 255) ** 2.2 @ EYES[eye]
    assert (np.diff(light) < 0).all()


def test_labels_tell_close_values_apart():
    labels = Scale.spanning(np.linspace(1000, 1009, 99), "", "value").labels
    assert labels == sorted(set(labels))


def test_one_value_and_no_value_each_have_a_colour():
    scale = Scale.spanning(np.full(9, 5.0), "", "value")
    assert scale.labels == ["5"]
    assert scale.shades(np.array([5, np.nan])).tolist() == [FULL + STEPS // 2, NO_VALUE]


def test_a_few_values_each_get_a_flat_colour_however_rare():
    scale = Scale.spanning(np.repeat([58.3, 141.0, 290.0], [1000, 30, 1]), "", "value")
    assert scale.labels == ["58.3", "141", "290"]
    assert {tuple(colour) for colour in scale.legend_bar} == {
        tuple(scale.palette[at]) for at in scale.shades(scale.knots)
    }
