"""GTP's phases of training (section 4.3), and what its customizer is shown of an article and a reader."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice

import torch
from torch import Tensor, nn

from perducer_core.baselines.bart import Bart
from perducer_core.baselines.fitting import cached, method_digest, weights_digest
from perducer_core.baselines.fold import FoldData, opened
from perducer_core.baselines.gtp.data import Example, Lesson, boosted, general_examples, some
from perducer_core.baselines.gtp.model import Customizer, Source
from perducer_core.baselines.gtp.settings import Options
from perducer_core.baselines.recommenders.trrmio import TrRMIo, train_trrmio
from perducer_core.core.cache import Cache
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.queries import Query
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.load import decoding_of

_TARGET_TOKENS = 64  # unless the task's summaries are longer; a judgement
_READERS_AVERAGED = 1000  # for the centre of the control codes; a judgement

_Pairs = list[tuple[Source, str]]


class Gtp:
    """The recommender and the generator are trained when it is made, and are frozen from then on."""

    def __init__(self, fold_data: FoldData, options: Options) -> None:
        self.fold_data, self.options = fold_data, options
        self.recommender = train_trrmio(fold_data, options.recommender) if options.control_code else None
        self.generator = _train_generator(fold_data, options)
        self._decoding = decoding_of(fold_data.settings, fold_data.task)
        self._drafts: dict[str, Reply] = {}

        torch.manual_seed(derive_seed(fold_data.settings.seed, "gtp/customizer"))
        self.customizer = Customizer(
            options.model,
            code_width=self.recommender.width if self.recommender else None,
            source_tokens=options.article_tokens if options.fusion == "early" else options.draft_tokens,
            target_tokens=self.generator.target_tokens,
            frozen_layers=options.frozen_layers,
        )
        if options.fusion == "early":  # That is the generator itself, with a control code.
            self.customizer.network.load_state_dict(self.generator.network.state_dict())

    def drafts(self, doc_ids: Sequence[str]) -> list[Reply]:
        """The generator's general headlines."""
        if missing := [doc_id for doc_id in dict.fromkeys(doc_ids) if doc_id not in self._drafts]:
            articles = list(map(self.fold_data.source, missing))
            replies = self.generator.write(articles, self._decoding, beams=self.options.beams)
            self._drafts.update(zip(missing, replies, strict=True))
        return [self._drafts[doc_id] for doc_id in doc_ids]

    def texts(self, doc_ids: Sequence[str]) -> list[str]:
        """What the customizer reads of each article."""
        if self.options.fusion == "early":
            return list(map(self.fold_data.source, doc_ids))
        drafts = [draft.text for draft in self.drafts(doc_ids)]
        if not self.options.self_boosting:
            return drafts
        return [
            boosted(draft, self.fold_data.documents[doc_id].body, language=self.fold_data.task.language)
            for doc_id, draft in zip(doc_ids, drafts, strict=True)
        ]

    def pretrain(self) -> int:
        """Returns the number of examples."""
        fold_data, config, customizer = self.fold_data, self.options.pretraining, self.customizer
        shared = self.options.pretrain_on == "pens_sh"
        examples = (
            general_examples(fold_data, shared=shared, most=config.max_examples),
            general_examples(fold_data, shared=shared, most=config.max_validation, validation=True),
        )
        # As in the authors' code, pre-training takes a history whole, without the interested-only filter.
        training, validation = self._pairs(examples, whole=True)
        masked = self.options.masked_user_modelling and customizer.reads_code
        loss = customizer.pretraining_loss if masked else customizer.loss
        customizer.fit(fold_data, "gtp/pretraining", training, validation, config, loss=loss)
        return len(training)

    def write(self, queries: Sequence[Query]) -> dict[int, Reply]:
        """With the customizer as it is."""
        [pairs] = self._pairs([list(map(Example.of, queries))])
        return {query.query_id: reply for query, reply in zip(queries, self._write(pairs), strict=True)}

    def teach_and_write(self, lessons: Sequence[Lesson]) -> dict[int, Reply]:
        """Each lesson starts from the customizer as it is now. Its replies are stored, so a run resumes."""
        fold_data, config, customizer = self.fold_data, self.options.finetuning, self.customizer
        seed, parameters = fold_data.settings.seed, customizer.named_parameters()
        start = {name: each.detach().clone() for name, each in parameters if each.requires_grad}
        keep = self.options.protocol == "inter_user"  # A model for each reader would fill the disk.

        def learn(training: _Pairs, validation: _Pairs, queries: _Pairs) -> list[dict[str, object]]:
            customizer.fit(fold_data, "gtp/finetuning", training, validation, config, keep=keep)
            replies = self._write(queries)
            customizer.load_state_dict(start, strict=False)
            return list(map(asdict, replies))

        parts = [
            part
            for training, validation, queries in lessons
            for part in (
                some(training, config.max_examples, seed=seed),
                some(validation, config.max_validation, seed=seed),
                list(map(Example.of, queries)),
            )
        ]
        pairs = iter(self._pairs(parts))
        model = method_digest("gtp"), customizer.identity, weights_digest(customizer), list(start)
        stored = cached(
            Cache("gtp", model, config.model_dump(), seed, fold_data.task.model_dump(), self.options.beams),
            lambda missing: [learn(*each) for each in missing],
            [list(islice(pairs, 3)) for _ in lessons],
            key=lambda lesson: customizer.digest_of(*lesson),
            chunk=1,
        )
        return {
            query.query_id: Reply(**reply)
            for lesson, (replies, _) in zip(lessons, stored, strict=True)
            for query, reply in zip(lesson.queries, replies, strict=True)
        }

    def _write(self, pairs: _Pairs) -> list[Reply]:
        sources = [source for source, _ in pairs]
        return self.customizer.write(sources, self._decoding, beams=self.options.beams)

    def _pairs(self, parts: Sequence[Sequence[Example]], *, whole: bool = False) -> list[_Pairs]:
        """Each part's (source, target) pairs. All parts are drafted at once, in full batches."""
        examples = [each for part in parts for each in part]
        doc_ids = list(dict.fromkeys(each.doc_id for each in examples))
        texts = dict(zip(doc_ids, self.texts(doc_ids), strict=True))
        histories = [each.history for each in examples]
        codes = iter(self._codes(self.recommender, histories, whole) if self.recommender and examples else ())
        return [
            [(Source(texts[each.doc_id], next(codes, None)), each.target) for each in part] for part in parts
        ]

    def _codes(self, recommender: TrRMIo, histories: Sequence[Sequence[str]], whole: bool) -> Tensor:
        """[histories, width]: the direction in which each differs from the average training reader.

        A code is a mean of many news vectors, so raw ones are nearly alike. An empty history gets zeros.
        """
        readers = some(self.fold_data.training, _READERS_AVERAGED, seed=self.fold_data.settings.seed)
        usual = [clicks for each in readers if (clicks := opened(each.events))]
        code = "history" if whole else self.options.recommender.code
        centre = recommender.control_codes(usual, code=code).mean(dim=0)
        codes = recommender.control_codes(histories, code=code)
        known = torch.tensor([bool(history) for history in histories])
        return nn.functional.normalize(codes - centre, dim=1) * known[:, None]


def _train_generator(fold_data: FoldData, options: Options) -> Bart:
    generator = Bart(
        options.model,
        source_tokens=options.article_tokens,
        target_tokens=max(_TARGET_TOKENS, fold_data.task.max_new_tokens + 2),
        frozen_layers=options.frozen_layers,
    )
    training, validation = (
        [(fold_data.source(doc_id), target) for doc_id, target in fold_data.general_targets(validation=each)]
        for each in (False, True)
    )
    generator.fit(fold_data, "gtp/generator", training, validation, options.generator)
    return generator
