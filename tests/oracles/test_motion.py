import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from oracle.motion import fit_axis, measure


def turning_rope(lag_deg=27.0, breathing=0.08, sense=1, frames=120, turns=2, nodes=49):
    """A rope about the x axis, with handles at radius 0.13 and an apex at a mean radius of 1.1."""
    along = np.linspace(0, 1, nodes)
    belly = np.sin(np.pi * along)
    phase = np.arange(frames)[:, None] * 2 * np.pi * turns / frames
    radius = 0.13 + belly * (0.97 + 1.1 * breathing / 2 * np.cos(phase))
    angle = sense * (phase - np.radians(lag_deg) * belly)
    x = np.broadcast_to(0.7 * along, radius.shape)
    return np.stack([x, radius * np.cos(angle), radius * np.sin(angle)], axis=-1)


@pytest.mark.parametrize("sense", [1, -1])
@pytest.mark.parametrize("seed", range(5))
def test_a_known_motion_is_recovered_wherever_the_axis_is_and_whichever_way_it_turns(seed, sense):
    rng = np.random.default_rng(seed)
    tilt, shift = Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), rng.normal(size=3) * 5
    motion = measure(turning_rope(sense=sense) @ tilt.T + shift)
    assert motion[:4] == pytest.approx((1.1, 27, 0.08, 2), abs=1e-10)
    assert motion.profile == pytest.approx(0.13 + 0.97 * np.sin(np.linspace(0, np.pi, 49)))
    assert motion.axis.direction == pytest.approx(sense * tilt[:, 0])
    assert motion.axis.point == pytest.approx(shift + 0.35 * tilt[:, 0])


@pytest.mark.parametrize("lag_deg", [0, -15, 163.6])
def test_lag_has_a_sign_and_a_rigid_rope_does_not_breathe(lag_deg):
    motion = measure(turning_rope(lag_deg, breathing=0, frames=7, turns=1))
    assert motion[:4] == pytest.approx((1.1, lag_deg, 0, 1), abs=1e-10)


def test_an_axis_fitted_from_every_node_hides_much_of_the_breathing():
    frames = turning_rope()
    assert measure(frames).breathing == pytest.approx(0.08)
    assert measure(frames, axis=fit_axis(frames)).breathing < 0.06


def test_the_axis_is_exact_when_the_frames_overrun_a_whole_turn():
    motion = measure(turning_rope(turns=1.3))
    assert motion.axis.point == pytest.approx([0.35, 0, 0], abs=1e-12)
    assert motion.turns == pytest.approx(1.3)


def test_with_no_middle_node_the_apex_lies_between_the_middle_two():
    motion = measure(turning_rope(nodes=48))
    assert motion[:3] == pytest.approx((1.1, 27, 0.08), rel=1e-3)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frames: frames[0], "need frames × nodes × 3"),
        (lambda frames: frames[:, :2], "need frames × nodes × 3"),
        (lambda frames: frames[..., :2], "need frames × nodes × 3"),
        (lambda frames: frames * np.nan, "must be finite"),
        (lambda frames: frames[:30], "at least one whole turn, not 0.500"),
        (lambda frames: frames[[7] * 9], "show no axis"),
        (lambda frames: frames * [1, 1, 0], "show no axis"),
    ],
)
def test_frames_that_cannot_be_measured_are_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        measure(spoil(turning_rope()))
