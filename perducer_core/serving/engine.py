"""An exported model at work. The Python API and `perducer summarize` are both thin layers over it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from perducer_core import tables
from perducer_core.device import choose_device
from perducer_core.errors import PerDucerError
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event, only_clicks
from perducer_core.inducer.explanation import Fall, falls
from perducer_core.inducer.ranking import Reader, ReaderState
from perducer_core.model.network import Network
from perducer_core.phrases.seeding import Seeder
from perducer_core.serving.lexicon import ExportedLexicon
from perducer_core.serving.manifest import LEXICON, NETWORK, VOCABULARY, Manifest
from perducer_core.serving.shelf import Loan, Shelf
from perducer_core.serving.state import decode_state, encode_state
from perducer_core.serving.writing import Order, Writer
from perducer_core.settings import MAX_RANKING
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.story import story

Item = TypeVar("Item")
Documents = Mapping[str, Document]
"""The articles that one call's events and queries name. The ids need mean nothing outside the call."""

BLOCK = 256  # events or articles that are seeded together. The shelf has room for several blocks.
_story = lru_cache(4 * BLOCK)(story)


class Engine:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self._device = choose_device()
        self._network = Network.load(folder / NETWORK).to(self._device)
        self._by_document = self._network.config.decoder == "document"
        if self._by_document:
            lexicon, self._vocabulary = ExportedLexicon.read(folder / LEXICON), []
        else:
            phrases = tables.read_table(folder / VOCABULARY, tables.VOCABULARY)["phrase"]
            lexicon, self._vocabulary = ExportedLexicon(tables.KEPT_WORDS.to_frame()), phrases.to_list()
        seeding, language = manifest.seeding, manifest.task.language
        seeder = Seeder(
            seeding.method, model=seeding.model.find(folder), language=language, precision=seeding.precision
        )
        self._shelf = Shelf(seeder, SentenceEmbedder(seeding.embedder.find(folder)), lexicon)
        self.writer = Writer(folder.resolve(), manifest)

    def new_reader(self) -> ReaderState:
        return ReaderState.new(self._network)

    def seed(self, documents: Sequence[Document]) -> None:
        """Seed articles ahead of their use, which is faster than one by one."""
        distinct = list(dict.fromkeys(self._seen(each) for each in documents if each.body))
        for block in in_blocks(distinct, label="articles"):
            self._shelf.seeds([document.body for document in block])
            if self._by_document:
                self._shelf.articles(block)

    def observe(self, state: ReaderState, events: Sequence[Event], documents: Documents) -> None:
        reader = Reader(
            self._network, self._loan({each.doc_id: documents[each.doc_id] for each in events}), state
        )
        for block in in_blocks(self._visible(events), label="history"):
            # Whatever can fail comes first, so that the state gains all of a block or none of it.
            self.seed([documents[event.doc_id] for event in block])
            self._shelf.seeds([event.summary for event in block if event.summary is not None])
            reader.observe(block)

    def keyphrases(self, state: ReaderState, document: Document, *, k: int | None) -> list[str]:
        k = self.manifest.k if k is None else k
        if not isinstance(k, int) or not 1 <= k <= MAX_RANKING:
            raise PerDucerError(f"k is {k!r}. Give a whole number from 1 to {MAX_RANKING}.")
        if not document.body:
            return []
        return Reader(self._network, self._loan({"": document}), state).rank("").phrases[:k]

    def order(
        self, state: ReaderState, document: Document, *, k: int | None, variants: Sequence[str] = ()
    ) -> Order:
        """What the writer needs for this reader and article."""
        cues = self.keyphrases(state, document, k=k)
        generic = cues if state.position is None else self.keyphrases(self.new_reader(), document, k=k)
        return Order(document._replace(body=_story(document.body)), cues, generic, variants)

    def explain(self, events: Sequence[Event], doc_id: str, documents: Documents, *, k: int) -> list[Fall]:
        """How far the top `k` phrases fall without each of the likeliest causes, named by its index."""
        history = {index: seen for index, event in enumerate(events) for seen in self._visible([event])}
        return falls(self._network, self._loan(documents), history, doc_id, phrases=k)

    def encode(self, state: ReaderState) -> bytes:
        return encode_state(state, model=self.manifest.fingerprint)

    def decode(self, stored: bytes, *, source: str) -> ReaderState:
        return decode_state(stored, model=self.manifest.fingerprint, device=self._device, source=source)

    def _visible(self, events: Sequence[Event]) -> Sequence[Event]:
        return only_clicks(events) if self.manifest.history == "clicks_only" else events

    def _loan(self, documents: Documents) -> Loan:
        seen = {doc_id: self._seen(each) for doc_id, each in documents.items()}
        return Loan(self._shelf, seen, self.manifest.task.language, self._vocabulary)

    def _seen(self, document: Document) -> Document:
        """The article as the network was trained to read it."""
        return Document(document.title if self.manifest.task.sees_title else "", _story(document.body))


def in_blocks(items: Sequence[Item], *, label: str) -> Iterable[Sequence[Item]]:
    blocks = [items[start : start + BLOCK] for start in range(0, len(items), BLOCK)]
    return tqdm(blocks, desc=label, unit="block", delay=2, leave=False) if blocks[1:] else blocks
