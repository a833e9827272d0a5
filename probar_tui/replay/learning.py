"""Replays a new recording against the unchanged app, to learn what of it a replay can be held to."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from probar_tui.replay.comparison import Circumstances, Comparison
from probar_tui.replay.playback import Playback
from probar_tui.replay.recording import Recording, Way
from probar_tui.replay.verdict import Replayed
from probar_tui.runner.environment import RunEnvironment
from probar_tui.runner.runner import Runner


async def learn(path: Path, recording: Recording, environment: RunEnvironment) -> tuple[Recording, Replayed]:
    """The recording with what was learned, and the trial of the way that a replay will take.

    Its input alone is tried too if the tape cannot be followed, or may not be every time.
    """

    async def trial(way: Way) -> Replayed:
        playback = Playback(
            path, deepcopy(recording), environment, circumstances=Circumstances(learns=True), follow=way
        )
        return playback.verdict(await Runner(playback.run).play_to_the_end())

    trials: dict[Way, Replayed] = {}
    if recording.follow == "tape":
        trials["tape"] = await trial("tape")
    keeps_to_the_tape = "tape" in trials and trials["tape"].reached_the_end and not trials["tape"].divergence
    if recording.uncontrolled or not keeps_to_the_tape:
        trials["inputs"] = await trial("inputs")
    way: Way = "tape" if keeps_to_the_tape else "inputs"
    if keeps_to_the_tape and "inputs" in trials and _shows_less(trials["tape"], trials["inputs"]):
        way = "inputs"
    unstable = {tried: sorted(replayed.unstable) for tried, replayed in trials.items() if replayed.reached_the_end}
    why_not = _why_not(trials["tape"]) if way == "inputs" and "tape" in trials else recording.why_not_tape
    learned = replace(recording, follow=way, why_not_tape=why_not, unstable=unstable)
    later = Comparison(learned, way, Circumstances())
    return learned, replace(trials[way], left_tape=why_not, compared=later.compared(), left_out=list(later.left_out()))


def _why_not(on_tape: Replayed) -> str:
    if on_tape.divergence:
        return f"on the tape {on_tape.divergence.what}"
    return "the tape brings back less of the page" if on_tape.reached_the_end else "the tape does not reach its end"


def _shows_less(on_tape: Replayed, by_inputs: Replayed) -> bool:
    """A tape that can be followed may still not bring the page back, as where an event must be a real one."""
    lost = [
        [piece for piece in trial.unstable if piece.startswith(("text", "field", "error"))]
        for trial in (on_tape, by_inputs)
    ]
    return by_inputs.identical and len(lost[1]) < len(lost[0])
