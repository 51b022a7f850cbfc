import os

from perducer_core.core.hashing import files_digest
from perducer_core.core.settings import DistributedSettings
from perducer_core.inducer.train_fold import training_identity
from perducer_core.model.training.checkpoints import checkpoint_path, remove_checkpoints


def test_a_checkpoint_follows_the_training_parameters_and_no_others(params):
    def identity(**changes):
        return training_identity(params.model_copy(update=changes))

    assert identity() == identity(k=15, temperature=0.8, distributed=DistributedSettings(processes=2))
    assert len({identity(), identity(seed=1), identity(encoder="none"), identity(profile="full")}) == 4


def test_it_follows_the_contents_of_its_inputs(tmp_path):
    (table := tmp_path / "inputs/deep/table").parent.mkdir(parents=True)
    table.write_text("one")
    first = files_digest([tmp_path / "inputs"])
    table.write_text("two")
    assert files_digest([tmp_path / "inputs"]) != first


def test_success_removes_its_own_and_abandoned_ones_but_not_another_runs():
    own, other, abandoned = (checkpoint_path("fold-0", seed) for seed in range(3))
    own.parent.mkdir(parents=True)
    for path in (own, other, abandoned):
        path.touch()
    os.utime(abandoned, (0, 0))
    remove_checkpoints(own)
    assert list(own.parent.iterdir()) == [other]
