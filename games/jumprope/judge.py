"""The IJRU judge, who sees one jump at a time. Times are seconds since the start tone."""

from typing import NamedTuple

from games.jumprope.events import Event, Foot
from games.jumprope.parameters import FALSE_START_PENALTY


class Judge(NamedTuple):
    event: Event
    clicks: int = 0
    misses: int = 0
    false_start: bool = False
    last_foot: Foot | None = None
    owes_skip: bool = False  # a missed jump was clicked, so the next countable one is passed over
    run_over: bool = False

    @property
    def counted(self) -> int:
        """The clicks, less the one that comes off if the heat ends with a skip still owed."""
        return self.clicks - self.owes_skip

    @property
    def score(self) -> int:
        return self.counted - FALSE_START_PENALTY * self.false_start

    def is_finished(self, time: float) -> bool:
        if self.clicks and not self.event.is_timed:
            return self.run_over
        return time >= self.event.duration

    def start_early(self) -> "Judge":
        return self._replace(false_start=True)

    def land(self, time: float, foot: Foot, passes: int) -> "Judge":
        """A jump has ended on `foot`, after the rope passed under it `passes` times."""
        if self.is_finished(time):
            return self
        judge = self._remember(foot, passes)
        if not self._is_countable(foot, passes):
            return judge._break_run()
        if self.owes_skip:
            return judge._replace(owes_skip=False)
        return judge._replace(clicks=self.clicks + 1)

    def miss(self, time: float, jump: tuple[Foot, int] | None = None) -> "Judge":
        """The rope has caught the feet. `jump` is the foot and passes of the jump under way, if any.

        In a timed event the judge clicks in rhythm, and so has already clicked a jump that would have
        counted. One who owes a skip has not, and still owes it.
        """
        if self.is_finished(time):
            return self
        judge = self._break_run()._replace(misses=self.misses + 1, last_foot=None)
        if jump and self.event.is_timed and self._is_countable(*jump) and not self.owes_skip:
            return judge._replace(clicks=self.clicks + 1, owes_skip=True)
        return judge

    def _is_countable(self, foot: Foot, passes: int) -> bool:
        if not self.event.is_speed:
            return foot == Foot.BOTH and passes == self.event.passes
        return passes > 0 and foot == Foot.RIGHT and self.last_foot != Foot.RIGHT

    def _remember(self, foot: Foot, passes: int) -> "Judge":
        """Note the foot for the alternation, if it was one foot that jumped over the rope."""
        return self._replace(last_foot=foot) if passes and foot != Foot.BOTH else self

    def _break_run(self) -> "Judge":
        """End the run of skips that an untimed event counts. Before its first click there is none."""
        return self._replace(run_over=self.clicks > 0)
