from contextlib import suppress
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probar_tui.wasm.sections import CutShort, Malformed, SectionId, read_sections, why_incomplete
from tests.helpers import DEMO
from tests.modules import DECLARATIONS, HEADER, MODULE, section


def test_a_real_module_is_complete_and_no_cut_before_the_end_of_its_code_is():
    module = (DEMO / "fractal.wasm").read_bytes()
    sections = {one.id: one for one in read_sections(BytesIO(module))}
    code = sections[SectionId.CODE]
    assert why_incomplete(BytesIO(module)) is None
    for length in range(sections[SectionId.FUNCTION].offset, code.offset + code.size_bytes):
        assert why_incomplete(BytesIO(module[:length])), length


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "no header"),
        (b"\0as", "no header"),
        (bytes(100), "no header"),
        (MODULE[:-1], "code section lacks 1 of 4 bytes"),
        (DECLARATIONS, "before its code section"),
        (MODULE + section(12, b"\1"), "before its data section"),
        (MODULE + bytes(50), "not filled in"),
        (MODULE + b"\0\x80", "inside a number"),
    ],
)
def test_says_what_an_incomplete_module_lacks(content, reason):
    assert reason in why_incomplete(BytesIO(content))


@pytest.mark.parametrize(
    "content",
    [HEADER, b"<!doctype html>", b"v2", HEADER + b"junk", HEADER + b"\1" + b"\xff" * 9, b"\0asm\x0d\0\1\0\3\1\1"],
)
def test_there_is_nothing_to_wait_for_in_a_file_that_is_whole_or_hopeless(content):
    assert why_incomplete(BytesIO(content)) is None


@given(st.lists(st.tuples(st.integers(0, 13), st.binary(min_size=1, max_size=200)), max_size=6))
def test_reads_back_the_sections_that_were_written(written):
    module = HEADER + b"".join(section(*one) for one in written)
    found = read_sections(BytesIO(module))
    assert [(one.id, module[one.offset : one.offset + one.size_bytes]) for one in found] == written


@given(st.binary(max_size=60))
def test_any_bytes_give_a_verdict_and_no_section_beyond_the_end(tail):
    why_incomplete(BytesIO(HEADER + tail))
    with suppress(CutShort, Malformed):
        for one in read_sections(BytesIO(HEADER + tail)):
            assert one.offset + one.size_bytes <= len(HEADER + tail)
