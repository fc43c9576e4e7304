import numpy as np
import pytest

from byroad.views import drawing


def test_the_scale_bar_is_as_long_as_it_says_on_an_undistorted_map():
    with drawing.styled_figure(6, 3) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        drawing.frame_map(axes, np.array([[0, 0], [3000, 3000]]), margin=0)
        drawing.draw_scale_bar(axes)
        one_km = np.ptp(axes.transData.transform([[0, 0], [1000, 1000]]), axis=0)
        bar = axes.transAxes.transform(axes.lines[0].get_xydata())
        assert axes.texts[0].get_text() == "1 km"
        assert one_km == pytest.approx([np.ptp(bar[:, 0])] * 2)
