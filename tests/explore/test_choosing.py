from itertools import pairwise, permutations
from random import Random

from probar_tui.explore.choosing import Chooser


def test_each_event_is_soon_tried_after_each_other():
    chooser, made = Chooser(Random(1), "abcde"), []
    for _ in range(40):
        made += chooser.next([], made)
    assert set(pairwise(move.text for move in made)) >= set(permutations("abcde", 2))
