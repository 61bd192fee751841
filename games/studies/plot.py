"""The shapes and the breathing curve, as one figure."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from games.studies import experiments as lab


def draw() -> Figure:
    figure = Figure(figsize=(13, 5.4), layout="constrained")
    for panel, axes in zip((_side_view, _end_view, _breathing), figure.subplots(ncols=3), strict=True):
        panel(axes)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2)
    return figure


def _side_view(axes: Axes) -> None:
    x, y = lab.centred_troposkein(lab.ROPE.length, lab.ROPE.span)
    shape = lab.steady()
    axes.plot(shape.x, abs(shape.across), label="with drag and handles")
    axes.plot(x, y, label="troposkein")
    for name, fit in (("circle", lab.fit_circle(x, y)), ("catenary", lab.fit_catenary(x, y))):
        axes.plot(fit.x, fit.y, "--", linewidth=1, label=f"its best-fit {name}")
    axes.set(title="The shape", xlabel="along the axis (m)", ylabel="from the axis (m)", aspect="equal")


def _end_view(axes: Axes) -> None:
    shape = lab.steady()
    across = shape.across * abs(shape.across[0]) / shape.across[0]  # with the handles straight up
    axes.plot(across.imag, across.real, label="steady shape, turning clockwise")
    axes.plot([0, 0], [0, shape.rope.drive_radius], "o-", label="axis to handle")
    axes.plot([0, 0], [0, shape.amplitude], ":", color="grey", label="plane of the handles")
    axes.set(title="The bow, seen along the axis", xlabel="ahead of the handles (m)", xlim=(-0.6, 0.45))
    axes.set(ylabel="above the axis (m)", aspect="equal")


def _breathing(axes: Axes) -> None:
    for scale, style in zip(lab.GRAVITY_SCALES, ("o-", "x--"), strict=True):
        percent = [100 * lab.breath(number, scale).breathing for number in lab.GRAVITY_NUMBERS]
        axes.plot(lab.GRAVITY_NUMBERS, percent, style, label=f"{scale} g")
    axes.set(title="Breathing", xlabel="G = g/(ω²a)", ylabel="peak to peak (% of the amplitude)")
