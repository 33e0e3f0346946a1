from fairpanel_plugin.report import in_points


def test_one_point_is_singular_and_zero_has_no_sign():
    said = list(map(in_points, (-0.011, -0.0, 0.01, 0.11)))
    assert said == ["−1 point", "0 points", "+1 point", "+11 points"]
