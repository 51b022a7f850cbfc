"""The headline generator (section 4.2): one general headline for an article, whoever reads it."""

from collections.abc import Sequence

from perducer_core.baselines.bart import Bart
from perducer_core.baselines.fitting import fit
from perducer_core.baselines.gtp.settings import Options
from perducer_core.baselines.study import Study
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.load import decoding_of

_TARGET_TOKENS = 64  # unless the task's summaries are longer


class Generator:
    """Trained when it is made, and frozen from then on."""

    def __init__(self, study: Study, options: Options) -> None:
        self._study, self._beams = study, options.beams
        self._drafts: dict[str, Reply] = {}
        self.bart = Bart(
            options.model,
            source_tokens=options.article_tokens,
            target_tokens=max(_TARGET_TOKENS, study.task.max_new_tokens + 2),
            frozen_layers=options.frozen_layers,
        )
        training, validation = (
            [(study.source(doc_id), target) for doc_id, target in study.general_targets(validation=each)]
            for each in (False, True)
        )
        bart, regime = self.bart, options.generator
        fit(study, "gtp/generator", bart, bart.loss, training, validation, regime, depends_on=bart.identity)

    def drafts(self, doc_ids: Sequence[str]) -> list[Reply]:
        if missing := [doc_id for doc_id in dict.fromkeys(doc_ids) if doc_id not in self._drafts]:
            decoding = decoding_of(self._study.settings, self._study.task)
            replies = self.bart.write(list(map(self._study.source, missing)), decoding, beams=self._beams)
            self._drafts.update(zip(missing, replies, strict=True))
        return [self._drafts[doc_id] for doc_id in doc_ids]
