"""The planner alone, against simulated apps."""

from hypothesis import given, settings
from hypothesis import strategies as st

from probar_tui.actions.pointer import Click
from probar_tui.playbook.graph import Graph
from probar_tui.playbook.model import Forbidden, Machine, Playbook, State, Transition
from probar_tui.runner.sources.planner import Planner

CLICK = (Click(type="click", selector="#a"),)


def graph_of(edges, forbidden=()):
    """From (source, target, caused) or (source, target, caused, guard). State 0 is the initial one."""
    transitions = tuple(
        Transition(
            id=f"t{index}", from_=str(source), to=str(target), actions=CLICK * caused, guard=next(iter(guard), None)
        )
        for index, (source, target, caused, *guard) in enumerate(edges)
    )
    states = {
        name: State() for name in ("0", *(end for one in transitions for end in (one.from_, one.to))) if name != "*"
    }
    return Graph(Playbook(machine=Machine(initial="0", states=states, transitions=transitions, forbidden=forbidden)))


def walk(graph, guard=lambda _transition, _path: True, own_move=lambda exits: exits[0], most=3000):
    """Plays the plan as a run does, and gives the planner and each page's transitions."""
    planner, paths = Planner(graph), [[]]
    for _ in range(most):
        state, wanted = planner.place.state, planner.next()
        if wanted is None:
            if not planner.restart():
                return planner, paths
            paths.append([])
            continue
        assert wanted.starts_from(paths[-1][-1].to if paths[-1] else "0")
        if wanted.actions and wanted.guard and not guard(wanted, paths[-1]):
            planner.blocked(wanted)
        elif not wanted.actions and not graph.moves_by_itself(state):
            planner.stayed()
        else:
            taken = wanted if wanted.actions else own_move([one for one in graph.free_exits(state) if one.to != state])
            planner.took(taken)
            paths[-1].append(taken)
    raise AssertionError("the plan does not end")


states = st.integers(0, 6)
edges = st.lists(
    st.tuples(states | st.just("*"), states, st.booleans(), st.sampled_from([None, None, "true", "false"])), max_size=16
)


@settings(max_examples=400)
@given(edges)
def test_covers_exactly_what_can_be_caused(edges):
    graph = graph_of(edges)
    expected, seen, waiting = set(), {"0"}, ["0"]
    while waiting:
        state = waiting.pop()
        if graph.moves_by_itself(state):
            ways = [one for one in graph.free_exits(state) if one.to != state][:1]
        else:
            ways = [one for one in graph.exits(state) if one.actions and one.guard != "false"]
        expected |= {one.id for one in ways}
        waiting += {one.to for one in ways} - seen
        seen |= {one.to for one in ways}
    planner, paths = walk(graph, lambda transition, _: transition.guard == "true")
    assert planner.covered == expected
    assert len(paths) <= len(edges) + 1


@settings(max_examples=300)
@given(edges, st.randoms(use_true_random=False))
def test_ends_whatever_the_app_and_its_guards_do(edges, random):
    walk(graph_of(edges), lambda *_: random.random() < 0.5, random.choice)


def test_a_guard_that_never_holds_at_the_start_does_not_open_pages_for_ever():
    planner, paths = walk(graph_of([(0, 1, True, "false")]), lambda *_: False)
    assert planner.reasons == {"t0": "its guard did not hold: false"}
    assert len(paths) <= 2


def test_a_guard_that_an_earlier_step_spoils_gets_a_fresh_page():
    graph = graph_of([(0, 1, True), (1, 1, True), (1, 2, True, "untouched")])
    planner, _ = walk(graph, lambda _, path: all(one.id != "t1" for one in path))
    assert planner.covered == {"t0", "t1", "t2"}


def test_a_transition_from_anywhere_is_not_taken_where_it_is_forbidden():
    graph = graph_of([(0, 1, True), ("*", 2, True)], forbidden=(Forbidden(from_="0", to="2"),))
    assert [[one.id for one in path] for path in walk(graph)[1]] == [["t0", "t1"]]


def test_the_forecast_leaves_the_plan_as_it_was():
    graph = graph_of([(0, 1, True), (0, 2, True)])
    planner = Planner(graph)
    assert [one and one.id for one in planner.forecast()] == ["t0", None, "t1"]
    assert (planner.covered, planner.next().id) == (set(), "t0")


def test_work_grows_with_the_size_of_a_machine_of_a_thousand_states(monkeypatch):
    size, looks, ways = 1000, [], Planner._ways
    monkeypatch.setattr(Planner, "_ways", lambda *args, **keys: looks.append(1) or ways(*args, **keys))
    ring = [(n, (n + step) % size, True) for n in range(size) for step in (1, -1, 7)]
    tree = [edge for n in range(1, size) for edge in ((n // 2, n, True), (n, n // 2, True))]
    for edges in (ring, tree):
        looks.clear()
        planner, paths = walk(graph_of(edges), most=20 * size)
        assert len(planner.covered) == len(edges)
        assert sum(map(len, paths)) < 4 * len(edges)
        assert len(looks) < 40 * len(edges)
