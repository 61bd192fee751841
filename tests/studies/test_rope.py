"""`python -m games rope`, and the claims that its studies make."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from games.__main__ import main
from games.jumprope import parameters
from games.studies import experiments as lab
from games.studies import tables
from games.studies.provenance import names_by_tag
from oracle.troposkein import troposkein

PAGE = Path(__file__).parents[2] / "docs" / "rope-physics.md"


def rope(*arguments):
    return CliRunner().invoke(main, ["rope", *map(str, arguments)])


def test_json_has_the_headline_figures_and_the_two_solvers_agree():
    figures = json.loads(rope("--json").stdout)
    assert figures == {
        "amplitude_m": approx(1.004, abs=0.001),
        "lag_deg": approx(27.155, abs=0.05),
        "bow_m": approx(0.46, abs=0.005),
        "stepper_amplitude_m": approx(figures["amplitude_m"], rel=0.0015),
        "stepper_lag_deg": approx(figures["lag_deg"], abs=0.6),
    }


@pytest.mark.long
def test_every_study_is_printed_as_a_table():
    result = rope()
    assert result.exit_code == 0
    assert result.stdout.count("\n|--") == len(tables.STUDIES)
    assert "no solution" in result.stdout


def test_the_plot_is_written_and_leaves_the_json_clean(tmp_path):
    result = rope("--json", "--plot", tmp_path / "rope.svg")
    assert "lag_deg" in json.loads(result.stdout)
    drawing = (tmp_path / "rope.svg").read_text()
    assert "troposkein" in drawing
    assert "Breathing" in drawing


@pytest.mark.parametrize(("name", "complaint"), [("rope.txt", "must end in"), ("no/rope.png", "no folder")])
def test_a_bad_plot_file_is_refused(tmp_path, name, complaint):
    result = rope("--plot", tmp_path / name)
    assert result.exit_code == 2
    assert complaint in result.stderr


def test_three_solvers_agree_on_the_ideal_rope():
    exact = troposkein(2, 0.7).amplitude
    assert lab.steady(lab.IDEAL_ROPE).amplitude == approx(exact, rel=1e-7)
    assert lab.ideal_stepper_amplitude() == approx(exact, rel=0.0015)


def test_the_arc_is_a_wrong_shape_of_the_right_length():
    arc = lab.circular_arc(lab.ROPE, 200)
    assert abs(lab.length_error(arc)) < 1e-4
    assert (arc.x[-1], arc.across[-1]) == approx((0.35, 0.13))
    assert arc.amplitude < 0.9 * lab.steady().amplitude


@pytest.mark.parametrize("segments", [24, 48, 72])
def test_the_steppers_error_is_within_a_bound_that_falls_as_the_square_of_the_mesh(segments):
    assert lab.stepped(segments=segments).motion.amplitude == approx(
        lab.steady().amplitude, rel=2 / segments**2
    )


def test_each_fit_recovers_its_own_curve_and_neither_is_the_troposkein():
    x = np.linspace(-0.5, 0.5, 51)
    assert lab.fit_circle(x, np.sqrt(0.36 - x**2) + 0.1).error < 1e-6
    assert lab.fit_catenary(x, 2 - 0.3 * np.cosh(x / 0.3)).error < 1e-6
    curve = lab.centred_troposkein(3, 1)
    assert (lab.fit_circle(*curve).error, lab.fit_catenary(*curve).error) == approx((0.094, 0.029), abs=0.001)


@pytest.mark.parametrize(("number", "percent"), [(0.025, 0.64), (0.05, 1.49), (0.098, 3.65), (0.125, 5.07)])
def test_breathing_depends_on_gravity_and_rate_only_through_g(number, percent):
    light, heavy = lab.breath(number, 1), lab.breath(number, 2)
    assert heavy.rate == approx(math.sqrt(2) * light.rate)
    assert 100 * light.breathing == approx(percent, rel=0.02)
    assert heavy.breathing == approx(light.breathing, rel=0.05)


def test_drag_does_not_fade_with_speed_while_tension_grows_as_its_square():
    slow, fast = (lab.stepped(rate=rate, arc=False) for rate in (3, 7))
    assert fast.motion.lag_deg == approx(math.degrees(lab.steady().lag), abs=0.6)
    assert fast.handle_tension / slow.handle_tension == approx(49 / 9, rel=0.015)
    steady_newtons = lab.steady().tension[0] * 0.0275 * (3 * math.tau) ** 2
    assert slow.handle_tension == approx(steady_newtons, rel=0.01)


def test_the_smallest_drive_radius():
    assert lab.smallest_drive_radius() == approx(0.0483, abs=0.00005)


def test_segments_and_an_arc_recover_their_own_curve_and_fit_about_as_well_as_a_catenary():
    x = np.linspace(-1, 1, 101)
    rounded_roof = np.where(abs(x) < 0.5, np.sqrt(abs(0.5 - x**2)), 1 - abs(x))
    assert lab.fit_segments_and_arc(x, rounded_roof).error < 1e-6
    for ratio in (1.5, 3, 5):
        curve = lab.centred_troposkein(ratio, 1)
        assert lab.fit_segments_and_arc(*curve).error == approx(lab.fit_catenary(*curve).error, abs=0.008)


def test_the_turn_averaged_shape_hardly_depends_on_the_rate():
    assert lab.shape_error(lab.ROPE, 1.2) < 0.026
    assert max(lab.shape_error(lab.ROPE, rate) for rate in (2, 3, 5, 7)) < 0.0015


@pytest.mark.long
def test_doubling_gravity_moves_the_measured_crossover_by_root_two():
    assert lab.crossover_rate(1) == approx(1.59, abs=0.01)
    assert lab.crossover_rate(2) / lab.crossover_rate(1) == approx(math.sqrt(2), rel=0.015)


def test_the_steppers_lag_drifts_by_little_more_than_its_damping_allows():
    assert all(abs(lab.lag_drift(rate)) < 0.6 for rate in (3, 5, 7))
    assert all(abs(lab.lag_drift(rate)) < 1.5 * lab.damping_lag(rate) for rate in (7, 10, 12))
    assert lab.damping_lag(12) < 3


def test_the_stepper_stalls_where_the_steady_solver_has_no_solution():
    for radius in (0.13, 0.08, 0.04, 0):
        assert (lab.passes_kept_up(radius) == [3] * 10) == (lab.with_drive_radius(radius) is not None)
    assert max(lab.passes_kept_up(0)[1:]) <= 1  # it swings like a pendulum


def test_a_weighted_cord_has_another_limit_and_still_converges_on_it():
    rope = replace(lab.ROPE, weighting=0.6)
    assert math.degrees(lab.steady().lag - lab.steady(rope).lag) > 5
    assert max(lab.shape_error(rope, rate) for rate in (3, 7)) < 0.001 < lab.shape_error(rope, 1.2)


def test_the_stiff_layer_thins_as_one_over_the_rate():
    assert lab.stiffness_layer(3) / lab.stiffness_layer(12) == approx(4, rel=0.03)
    assert lab.stiffness_layer(3) < 0.01 * lab.ROPE.length


def test_every_parameter_has_exactly_one_tag():
    tagged = [name for names in names_by_tag().values() for name in names]
    assert sorted(tagged) == sorted(filter(str.isupper, vars(parameters)))


def test_the_docs_tally_is_the_codes():
    assert str(tables.provenance()).split("\n\n")[1] in PAGE.read_text()
