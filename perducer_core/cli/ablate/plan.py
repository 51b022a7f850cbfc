"""From ablations to the fewest runs that fill their tables, in an order that trains each model once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from perducer_core.cli.ablate import parameters
from perducer_core.cli.ablate.catalogue import Ablation, Setting, catalogue
from perducer_core.cli.ablate.project import RAW, Project, experiment_name
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.settings import Settings
from perducer_core.graph.build import crossed_settings


@dataclass(frozen=True)
class Run:
    name: str
    overrides: tuple[str, ...]
    settings: Settings

    @property
    def model(self) -> str:
        """Equal for runs that can share trained weights."""
        return digest(parameters.training_identity(self.settings))

    def __str__(self) -> str:
        return f"{self.name} ({' '.join(self.overrides) or 'no overrides'})"


@dataclass(frozen=True)
class Row:
    variant: Setting
    runs: tuple[Run, ...]  # one for each seed


@dataclass(frozen=True)
class Table:
    name: str
    ablation: Ablation
    rows: tuple[Row, ...]
    notes: tuple[str, ...]

    @property
    def runs(self) -> list[Run]:
        return distinct(run for row in self.rows for run in row.runs)


def distinct(runs: Iterable[Run]) -> list[Run]:
    return list({run.name: run for run in runs}.values())


def parse_seeds(text: str) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() for part in parts):
        raise PerDucerError(f"--seeds is {text!r}. Give whole numbers from 0 up, as in --seeds 0,1,2.")
    return sorted(set(map(int, parts)))


class Planner:
    def __init__(self, project: Project, overrides: Sequence[str], *, seeds: Sequence[int] = ()) -> None:
        if seeds and any(override.partition("=")[0] == "seed" for override in overrides):
            raise PerDucerError("-S seed and --seeds both set the seed. Keep --seeds.")
        self.project = project
        path = project.root / parameters.PARAMS
        # The tables are of PerDucer alone, and a baseline that an earlier -S left on would run for each row.
        listed = parameters.overridden(path, overrides)
        self.overrides = (*overrides, *(f"{key}=[]" for key in parameters.BASELINES if listed.get(key)))
        self.values = parameters.overridden(path, self.overrides)
        self.baseline = parameters.resolve(self.values)
        self.seeds = list(seeds) or [self.baseline.seed]
        self._resolved: dict[str, Settings] = {}

    def tables(self, names: Sequence[str], *, source: str) -> tuple[list[Table], list[str]]:
        """The named ablations, or all, and a note for each that cannot be run."""
        known = catalogue(source=source, target=parameters.tested_on(self.baseline))
        if unknown := [name for name in names if name not in known]:
            raise PerDucerError(f"{unknown[0]!r} is not an ablation. Choose from: {', '.join(known)}.")
        self.project.data(self.baseline)
        tables, notes = [], []
        for name in dict.fromkeys(names or known):
            if obstacle := self._obstacle(name, known[name], source):
                notes.append(f"{name} is left out: {obstacle}")
            else:
                tables.append(self._table(name, known[name]))
        return tables, notes

    def _obstacle(self, name: str, ablation: Ablation, source: str) -> str | None:
        if ablation.needs_decoding and not parameters.decodes(self.baseline):
            return f"it means nothing to the {self.baseline.summarizer} summarizer."
        if name != "cross_domain":
            return None
        if source in ("none", parameters.tested_on(self.baseline)):
            return f"--source is {source}; name a data set other than the one that is tested on."
        if not (self.project.root / RAW / source).is_dir():
            return f"{RAW}/{source} is absent. Add it, or name another data set with --source."
        try:
            crossed_settings(self._settings(ablation.variants[-1].changes))
        except PerDucerError as error:
            return str(error)
        return None

    def _table(self, name: str, ablation: Ablation) -> Table:
        rows, notes = [], []
        for variant in ablation.variants:
            try:
                self._settings(variant.changes)
            except PerDucerError as error:
                notes.append(f"{variant.label} is left out ({str(error).rstrip('.')}).")
                continue
            rows.append(Row(variant, tuple(self._run(variant, seed) for seed in self.seeds)))
        labels = defaultdict(list)
        for row in rows:
            labels[row.runs[0].name, row.variant.share].append(row.variant.label)
        notes += [f"{' and '.join(same)} are the same run here." for same in labels.values() if len(same) > 1]
        if name == "cross_domain" and self.baseline.for_dataset(rows[0].variant.label).folds > 1:
            notes.append("A model that crosses domains has no folds, so the rows' queries differ.")
        return Table(name, ablation, tuple(rows), tuple(notes))

    def _run(self, variant: Setting, seed: int) -> Run:
        changes = {**variant.changes, "seed": seed}
        settings = self._settings(changes)
        # DVC compares parameters as written: spelling out what `auto` already means would train again.
        needed = [
            parameters.as_override(key, value)
            for key, value in changes.items()
            if self._settings({key: value}) != self.baseline
        ]
        name = experiment_name(settings, code=self.project.code, data=self.project.data(settings))
        return Run(name, (*self.overrides, *needed), settings)

    def _settings(self, changes: Mapping[str, object]) -> Settings:
        if (key := digest(changes)) not in self._resolved:
            self._resolved[key] = parameters.resolve(self.values, changes)
        return self._resolved[key]


def in_order(runs: Iterable[Run]) -> tuple[list[Run], list[Run]]:
    """One run for each model, the most used first; then the runs that find their model in DVC's run cache."""
    by_model = defaultdict(list)
    for run in distinct(runs):
        by_model[run.model].append(run)
    groups = sorted(by_model.values(), key=len, reverse=True)
    return [group[0] for group in groups], [run for group in groups for run in group[1:]]
