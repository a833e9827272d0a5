from itertools import pairwise, permutations
from random import Random

from probar_tui.explore.choosing import Chooser
from probar_tui.explore.moves import Control, Move


def test_each_event_is_soon_tried_after_each_other():
    chooser, made = Chooser(Random(1), "abcde"), []
    for _ in range(40):
        made += chooser.next([], made)
    assert set(pairwise(move.text for move in made)) >= set(permutations("abcde", 2))


def test_each_button_is_once_pressed_more_often_than_there_have_been_moves():
    chooser, made = Chooser(Random(1), []), [Move("click", "#add")] * 7
    controls = [Control("button", name, (), "", (), (9, 9), False) for name in ("#add", "#undo")]
    turns = {chooser.emptying(controls, made) for _ in range(3)}
    assert turns == {(Move("click", "#add"),) * 8, (Move("click", "#undo"),) * 8, ()}
