"""Which moves to try next. All chance comes from one seeded generator."""

import re
import string
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations, zip_longest
from random import Random
from typing import TypeVar

from probar_tui.explore.moves import LONG_HOLD_MS, Control, Move, Moves
from probar_tui.explore.words import Words
from probar_tui.instruments.coverage import OwnCode

T = TypeVar("T")

PHRASE_MOVES = 12
MAX_PHRASES = 2000
MAX_PAIRED_EVENTS = 8
MAX_EMPTIED_MOVES = 150
MAX_TRIES = 40
"""Of different moves after one phrase."""
MAX_ROUNDS = 3
"""A phrase does not always come back to the same state, so its moves are tried again when there is nothing newer."""
_USUAL_KEYS = ("ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp", "Space", "Enter", "Escape")
_OTHER_KEYS = (*string.ascii_lowercase, *string.digits, "Backspace", "Delete", "Home", "End", "PageUp", "PageDown")
_NUMBERS = (0, 1, -1, 2, 10, 100, 255, 256, 1000, 65535, 65536, 2**31 - 1, 2**31, -(2**31), 2**32, 2**53, 0.5)
_TEXTS = ("", " ", "a", "é", "😀", "<b>", "'\"", "%s%n", "a b", "a" * 40, "a" * 300, "a" * 5000)
_BY_TYPE = {
    "date": ("2024-02-29", "1970-01-01", "0001-01-01", "9999-12-31", ""),
    "time": ("00:00", "23:59", ""),
    "datetime-local": ("2038-01-19T03:15", "1969-12-31T23:59", ""),
    "month": ("2024-12", ""),
    "week": ("2020-W53", ""),
    "email": ("ann@example.com", "bob@example.org", "a+b@c.example", "a@b", ""),
    "url": ("https://example.com/", "http://example.org:8080/a?b=c#d", "a:b", ""),
    "tel": ("+1 202 555 0100", "2025550100", "0", ""),
    "color": ("#000000", "#ffffff", "#ff0000"),
}
_REPEATS = (2, 3, 5, 12, 12, 25, 45)
_HOLDS_MS = (0, 0, 0, 0, 300, LONG_HOLD_MS)
"""A game may only look at which keys are down, now and then."""
_WAITS_MS = (100, 1000, 1000, 1000, 5000)


@dataclass
class _Phrase:
    """The last moves before something new. Making them again tends to come back to it, with no new page."""

    moves: Moves
    tried: set[Move] = field(default_factory=set)
    round: int = 1


class Chooser:
    def __init__(self, random: Random, events: Sequence[str]) -> None:
        self.words = Words()
        self.keys: tuple[str, ...] = ()
        """The likeliest. Empty while nothing listens for keys."""
        self._random, self._events = random, [Move("do", text=name) for name in events]
        self._pairs = deque[Moves](self._shuffled(permutations(self._events[:MAX_PAIRED_EVENTS], 2)))
        """A playbook's events are the app's features, so each is tried after each other."""
        self._last_pair: Moves = ()
        self._retried: set[Moves] = set()
        self._emptied_with: set[Move] = set()
        self._page_words: dict[str, None] = {}
        self._phrases: dict[str, _Phrase] = {}
        """By the place where each made its news, so that a counter that keeps rising has only one."""
        self._used_up: dict[str, _Phrase] = {}
        self._uses, self._failures = Counter[tuple[str, str]](), Counter[Move]()
        self._untried: dict[str, list[str]] = {}
        self._to_repeat: Move | None = None
        """The first time that a button or key does something new, it is pressed many times more."""
        self._repeated: set[tuple[Move, bool]] = set()
        """With whether it was new code, which earns a second turn."""

    def learn(self, code: OwnCode) -> None:
        self.words.add(code)
        self._untried = {}

    def read_page(self, text: str, key_words: Sequence[str] | None) -> None:
        self._page_words = dict.fromkeys([*self._page_words, *re.findall(r"\w{3,30}", text)][:100])
        if key_words is not None:
            named = {word.removeprefix("Key").lower() for word in key_words if word.startswith("Key")} | {*key_words}
            self.keys = tuple(dict.fromkeys([*self.keys, *_USUAL_KEYS, *(key for key in _OTHER_KEYS if key in named)]))

    def note_news(self, places: Sequence[str], moves: Sequence[Move]) -> None:
        """The last of these moves has reached something new at those places."""
        last = moves[-1]
        if last.type == "press" and last.key not in self.keys and any(place == "code" for place in places):
            self.keys += (last.key,)
        if last.type in ("click", "press", "do") and not last.at and (last, "code" in places) not in self._repeated:
            self._repeated.add((last, "code" in places))
            self._to_repeat = last
        phrase = _Phrase(tuple(move for move in moves[-PHRASE_MOVES:] if move.type not in ("reload", "back", "slow")))
        for place in places:
            name = f"code {hash(phrase.moves)}" if place == "code" else place
            self._phrases.pop(name, None)
            self._used_up.pop(name, None)
            self._phrases[name] = phrase
        while len(self._phrases) > MAX_PHRASES:
            del self._phrases[next(iter(self._phrases))]

    def note_failure(self, move: Move) -> None:
        """One that fails at once would end every page."""
        self._failures[move] += 1

    def next(self, controls: Sequence[Control], made: Sequence[Move]) -> Moves:
        """Moves that are made in one go."""
        roll, again, self._to_repeat = self._random.random(), self._to_repeat, None
        if pair := self._next_pair(made):
            return pair
        if again and again in made[-1:] and self._dares(again):
            return (again,) * (1 if again.ms else PHRASE_MOVES)
        if roll < 0.45 and (moves := self._after_a_phrase(controls, made)):
            return moves
        move = self._any(controls)
        if move.type == "type":
            return self._with_its_button(move, controls)
        if roll > 0.8 and move.type in ("click", "press", "scroll") and not move.ms:
            return (move,) * self._random.choice(_REPEATS)
        return (move,)

    def emptying(self, controls: Sequence[Control], made: Sequence[Move]) -> Moves:
        """One button, pressed more often than anything can have been added. Each button gets one such turn.

        Adding to a list or a counter always looks new, so the usual choices seldom take it below empty.
        """
        presses = (Move("click", control.selector, control.frame) for control in controls if control.kind == "button")
        waiting = [press for press in presses if press not in self._emptied_with and not self._failures[press]]
        if not waiting or len(made) > MAX_EMPTIED_MOVES:
            return ()
        self._emptied_with.add(press := self._random.choice(waiting))
        return (press,) * (len(made) + 1)

    def _next_pair(self, made: Sequence[Move]) -> Moves:
        """A pair that could not happen in the app's state gets one more turn, later."""
        last, self._last_pair = self._last_pair, ()
        if last and tuple(made[-2:]) != last and last not in self._retried:
            self._retried.add(last)
            self._pairs.append(last)
        if self._pairs and self._random.random() < 0.7:
            self._last_pair = self._pairs.popleft()
        return self._last_pair

    def _after_a_phrase(self, controls: Sequence[Control], made: Sequence[Move]) -> Moves:
        if not self._phrases:
            self._phrases, self._used_up = self._used_up, {}
            return ()
        names = list(self._phrases)
        name = names[-1 - min(len(names) - 1, int(self._random.expovariate(0.4)))]
        phrase = self._phrases[name]
        candidates = [*phrase.moves[-1:], *self._shuffled(self._plain_moves(controls))]
        move = next((move for move in candidates if move not in phrase.tried and self._dares(move)), None)
        if move is None or len(phrase.tried) >= MAX_TRIES:
            self._phrases = {name: other for name, other in self._phrases.items() if other is not phrase}
            if phrase.round < MAX_ROUNDS and not name.startswith("code ") and len(self._used_up) < MAX_PHRASES:
                self._used_up[name] = _Phrase(phrase.moves, round=phrase.round + 1)
            return ()
        phrase.tried.add(move)
        is_there = tuple(made[-len(phrase.moves) :]) == phrase.moves
        return (move,) if is_there else (*phrase.moves, move)

    def _plain_moves(self, controls: Sequence[Control]) -> Iterator[Move]:
        yield from (Move("click", control.selector, control.frame) for control in controls if control.kind == "button")
        yield from (Move("press", *self._keyboard(controls), key=key) for key in self.keys)
        yield from self._events
        yield Move("wait", ms=1000)

    def _any(self, controls: Sequence[Control]) -> Move:
        while not self._dares(move := self._one(controls)):
            pass
        return move

    def _dares(self, move: Move) -> bool:
        return self._random.random() < 1 / (1 + self._failures[move]) ** 2

    def _one(self, controls: Sequence[Control]) -> Move:
        random, roll = self._random, self._random.random()
        if roll < 0.004:
            return Move(random.choice(("reload", "reload", "back")))
        if roll < 0.015:
            return Move("slow")
        if roll < 0.03:
            return Move("scroll", by=(0, random.choice((-600, 600))))
        if roll < 0.12 and self._events:
            return random.choice(self._events)
        if self.keys and (not controls or roll > (0.4 if len(controls) < 4 else 0.75)):
            keys = random.choice((self.keys, self.keys, _OTHER_KEYS))
            (key,) = random.choices(keys, [self._freshness("key", key) for key in keys])
            self._uses["key", key] += 1
            is_game = keys is self.keys and any(control.kind == "canvas" for control in controls)
            return Move("press", *self._keyboard(controls), key=key, ms=random.choice(_HOLDS_MS) if is_game else 0)
        if not controls or random.random() < 0.06:
            return Move("wait", ms=random.choice(_WAITS_MS))
        weights = [
            (3 if control.kind in ("field", "canvas") else 1) * self._freshness(control.kind, control.selector)
            for control in controls
        ]
        (control,) = random.choices(controls, weights)
        self._uses[control.kind, control.selector] += 1
        return self._on(control)

    def _freshness(self, kind: str, name: str) -> float:
        """A weight that favours what has seldom been used."""
        return 1 + 10 / (1 + self._uses[kind, name])

    def _on(self, control: Control) -> Move:
        random, place = self._random, Move("click", control.selector, control.frame)
        if control.kind == "field":
            key = "Tab" if control.is_guarded else random.choice(("Enter", "Enter", "Tab"))
            return replace(place, type="type", text=self._value_for(control), key=key)
        if control.kind == "select":
            return replace(place, type="select", text=random.choice(control.values or ("",)))
        if control.kind == "button":
            return place
        x, y = (
            random.choice((1, max(0, side - 3), *(random.randrange(max(1, side)) for _ in "abc")))
            for side in control.size
        )
        roll = random.random()
        if roll < 0.25:
            by = random.randint(-x, control.size[0] - x), random.randint(-y, control.size[1] - y)
            return replace(place, type="drag", at=(x, y), by=by)
        if roll < 0.35:
            return replace(place, type="scroll", by=(0, random.choice((-300, 300))))
        return replace(place, at=(x, y))

    def _value_for(self, control: Control) -> str:
        """Each value once, and then all again."""
        if not self._untried.get(control.selector):
            self._untried[control.selector] = self._values(control)[::-1]
        return self._untried[control.selector].pop()

    def _values(self, control: Control) -> list[str]:
        if control.input_type in _BY_TYPE:
            return [*control.values, *_BY_TYPE[control.input_type]]
        given = [int(value) for value in control.values if re.fullmatch(r"-?\d{1,15}", value)]
        near = [
            number + step for number in (*given, *self.words.numbers, *self.words.other_numbers) for step in (0, 1, -1)
        ]
        likely, usual = [*map(str, near)], [*map(str, _NUMBERS), *(str(self._random.randrange(200)) for _ in range(20))]
        if control.input_type not in ("number", "range"):
            likely = [text for pair in zip_longest(self.words.texts, likely) for text in pair if text]
            usual += [*_TEXTS, *control.values, *self._page_words]
        mixed = zip_longest(likely, self._shuffled(usual))
        return list(dict.fromkeys(text for pair in mixed for text in pair if text is not None and "${" not in text))

    def _with_its_button(self, typed: Move, controls: Sequence[Control]) -> Moves:
        """The next button in the page, and sometimes the one after that."""
        place = next(place for place, control in enumerate(controls) if control.selector == typed.selector)
        buttons = [
            Move("click", control.selector, control.frame) for control in controls[place:] if control.kind == "button"
        ]
        return (typed, *filter(self._dares, buttons[: self._random.choice((0, 1, 1, 1, 2))]))

    def _keyboard(self, controls: Sequence[Control]) -> tuple[str, tuple[str, ...]]:
        """Where keys are pressed. A game may listen on its canvas."""
        return next(
            ((control.selector, control.frame) for control in controls if control.kind == "canvas"), ("body", ())
        )

    def _shuffled(self, items: Iterable[T]) -> list[T]:
        self._random.shuffle(listed := list(items))
        return listed
