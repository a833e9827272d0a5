"""The microphone and the camera."""

import io
import math
import struct
import wave

import pytest

from probar_tui.core.errors import InputError
from tests.helpers import write
from tests.playbook.harness import assert_passed, book_in, click, holds, in_browser, page, script, steps

ASK = "navigator.mediaDevices.getUserMedia({%s: true}).then(() => 'granted', (error) => error.name)"
LOUDEST_HZ = """
    const audio = {noiseSuppression: false, echoCancellation: false};
    const stream = await navigator.mediaDevices.getUserMedia({audio});
    const context = new AudioContext(), analyser = new AnalyserNode(context), levels = new Float32Array(1024);
    context.createMediaStreamSource(stream).connect(analyser);
    await within(20000, () => (analyser.getFloatFrequencyData(levels), Math.max(...levels) > -35));
    return levels.indexOf(Math.max(...levels)) * context.sampleRate / 2048"""


def playbook(media, *actions):
    return {"media": media, "playbook": {"steps": [{"actions": list(actions)}]}}


@in_browser
async def test_each_device_is_denied_until_it_is_granted(site):
    def asking(suffix):
        return [script(ASK % kind, var=kind + suffix) for kind in ("audio", "video")]

    swap = {"type": "permissions", "microphone": "granted", "camera": "denied"}
    result = await site.play(playbook({"camera": "Granted"}, *asking("1"), swap, *asking("2")), page())
    assert list(result.variables.values()) == ["NotAllowedError", "granted", "granted", "NotAllowedError"]


@in_browser
async def test_the_microphone_hears_the_file(site):
    with wave.open(content := io.BytesIO(), "wb") as tone:
        tone.setparams((1, 2, 16_000, 0, "NONE", ""))
        tone.writeframes(b"".join(struct.pack("<h", round(20_000 * math.sin(n * math.tau / 8))) for n in range(16_000)))
    book = playbook({"audio": "a tone.wav", "loop": True}, script(LOUDEST_HZ, var="hz"))
    result = await site.play(book, page(), {"a tone.wav": content.getvalue()})
    assert_passed(result)
    assert float(result.variables["hz"]) == pytest.approx(2000, abs=50)


@pytest.mark.parametrize(("name", "words"), [("none.wav", "There is no file"), ("song.mp3", "takes WAV files")])
def test_a_file_that_would_be_silence_is_refused(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        book_in(write(tmp_path, {"song.mp3": "ID3"}), playbook({"audio": name}, script("1")))


@in_browser
async def test_a_page_may_copy_to_the_clipboard(site):
    copying = page(copy="navigator.clipboard.writeText('x').then(() => say('copied'))")
    assert_passed(await site.play(steps(click("copy"), holds("text('#out') === 'copied'")), copying))
