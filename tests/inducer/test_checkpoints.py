import os

from perducer_core.inducer.checkpoints import Checkpoints
from perducer_core.settings import DistributedSettings


def test_the_name_follows_inputs_and_settings_but_not_the_number_of_processes(params, tmp_path):
    (table := tmp_path / "inputs/deep/table").parent.mkdir(parents=True)
    table.write_text("one")

    def name(**changes):
        return Checkpoints([tmp_path / "inputs"], params.model_copy(update=changes)).path(0)

    first = name()
    assert first == name(distributed=DistributedSettings(processes=2)) != name(seed=1)
    table.write_text("two")
    assert name() != first


def test_success_removes_its_own_and_abandoned_ones_but_not_another_runs(params):
    own, other, abandoned = (Checkpoints([], params.model_copy(update={"seed": seed})) for seed in range(3))
    own.path(0).parent.mkdir(parents=True)
    for path in (own.path(0), own.path(1), other.path(0), abandoned.path(0)):
        path.touch()
    os.utime(abandoned.path(0), (0, 0))
    own.remove()
    assert list(own.path(0).parent.iterdir()) == [other.path(0)]
