"""What a recorder and a player share: the recording, and the messages from `page/tape.js`."""

from typing import Any, NamedTuple

from probar_tui.browser.tab import Tab
from probar_tui.replay.comparison import Circumstances, Comparison, Difference, summed_up
from probar_tui.replay.recording import Document, Place, Recording, Response
from probar_tui.runner.clock import TAPE, PageClock


class Divergence(NamedTuple):
    frame: int
    what: str


class Tape:
    """One recording, joined to the tab that it is being made or played in."""

    def __init__(self, recording: Recording, clock: PageClock, base_url: str) -> None:
        self.recording, self.clock, self.base_url = recording, clock, base_url
        self.divergence: Divergence | None = None
        self.differences: list[Difference] = []
        """The pieces behind that divergence."""
        self.stuck: Divergence | None = None
        """Where the app stopped asking for what the tape has."""
        self.comparison = Comparison(recording, "tape", Circumstances())
        self.compared: set[Place] = set()
        self.visit = 0
        self.documents: dict[str, int] = {}
        """The visit's documents, by what the page calls them."""
        self.files: set[str] = set()
        """The paths of the app's own files that the page has loaded."""
        clock.on_message = self._hear

    @property
    def tab(self) -> Tab:
        assert self.clock.tab is not None
        return self.clock.tab

    async def attach(self, tab: Tab, visit: int) -> None:
        self.visit, self.documents = visit, {}
        await self.clock.install(tab)

    async def take_over(self, spare: "Tape") -> None:
        """Goes on in the other's tab, from where it has played this recording to."""
        self.start_over(spare.comparison)
        self.visit, self.documents = spare.visit, spare.documents
        await self.clock.take_over(spare.clock)

    async def mark(self) -> Place | None:
        """Takes a checkpoint, and gives the place after it. None for a page that is blank, hung or gone."""
        if not (found := await self.clock.ask(f"{TAPE}?.mark()")):
            return None
        name, item = found
        if name not in self.documents:
            await self.flush()
        return Place(self.visit, self.documents[name], item) if name in self.documents else None

    async def flush(self) -> None:
        """Fetches what the page has not sent yet."""
        await self.clock.ask(f"{TAPE}?.drain()", waits=True)

    def diverge(self, place: Place, what: str) -> None:
        """Only the first divergence is kept."""
        self.divergence = self.divergence or Divergence(self.recording.frame(place), what)

    def differ(self, place: Place, differences: list[Difference]) -> None:
        if self.comparison.learns:
            self.comparison.unstable |= dict.fromkeys(found.piece for found in differences)
        elif differences and not self.divergence:
            self.differences = differences
            self.diverge(place, summed_up(differences))

    def start_over(self, comparison: Comparison) -> None:
        self.comparison, self.divergence, self.differences, self.stuck = comparison, None, [], None

    def _hear(self, message: dict[str, Any]) -> None:
        documents = self.recording.visits[self.visit]
        if message["name"] not in self.documents and "url" in message:
            self.documents[message["name"]] = len(documents)
            documents.append(Document(message["url"], message["seed"], message["epoch"]))
        if (number := self.documents.get(message["name"])) is None:
            return
        document = documents[number]
        document.items += (tuple(item) if isinstance(item, list) else item for item in message["items"])
        document.responses |= {key: Response(**fields) for key, fields in message.get("responses", {}).items()}
        document.values |= message.get("values", {})
        if not message["name"].startswith("replay") or message["items"]:
            self.recording.uncontrolled = sorted({*self.recording.uncontrolled, *message.get("uncontrolled", ())})
        self.files.update(message.get("files", ()))
        self.compared.update(Place(self.visit, number, int(item)) for item in message.get("compared", ()))
        for item, what in message.get("divergence", {}).items():
            self.diverge(Place(self.visit, number, int(item)), what)
        for item, found in message.get("differences", {}).items():
            self.differ(Place(self.visit, number, int(item)), [Difference(*difference) for difference in found])
        for item, what in message.get("stuck", {}).items():
            self.stuck = Divergence(self.recording.frame(Place(self.visit, number, int(item))), what)
