"""The headline generator, which reads some phrases and then the article. It knows no reader."""

import random
from collections.abc import Sequence

from perducer_core.baselines.bart import Bart
from perducer_core.baselines.fitting import fit
from perducer_core.baselines.signature.candidates import PhraseFinder
from perducer_core.baselines.signature.settings import GeneratorOptions
from perducer_core.baselines.study import Study
from perducer_core.seeds import derive_seed


def source(phrases: Sequence[str], body: str) -> str:
    """The phrases come first, so that a token limit cuts only the article."""
    return f"{'; '.join(phrases)} | {body}"


def load_generator(study: Study, options: GeneratorOptions) -> Bart:
    return Bart(
        options.model,
        source_tokens=options.source_tokens,
        target_tokens=study.task.max_new_tokens + 2,
        frozen_layers=options.frozen_layers,
    )


def training_targets(study: Study) -> list[tuple[str, str]]:
    """(doc_id, text). Readers' own headlines join the editors': they show one article under other phrases."""
    events = (event for trajectory in study.training for event in trajectory.events)
    own = {(event.doc_id, event.summary) for event in events if event.summary and not event.surrogate}
    return sorted(own.union(study.general_targets()))


def train_generator(
    study: Study, generator: Bart, finder: PhraseFinder, options: GeneratorOptions
) -> list[tuple[float, float]]:
    """Each target is asked for by its own phrases."""

    def chosen(phrases: list[str], target: str) -> list[str]:
        if options.training_phrases == "all" or not phrases:
            return phrases
        return [random.Random(derive_seed(study.settings.seed, target)).choice(phrases)]

    def pairs(targets: list[tuple[str, str]]) -> list[tuple[str, str]]:
        found = finder.find((target for _, target in targets), articles=False)
        return [
            (source(chosen(found[target], target), study.source(doc_id)), target)
            for doc_id, target in targets
        ]

    training, validation = pairs(training_targets(study)), pairs(study.general_targets(validation=True))
    return fit(
        study,
        "signature/generator",
        generator,
        generator.loss,
        training,
        validation,
        options.training,
        depends_on=[generator.identity, training, validation],
    )
