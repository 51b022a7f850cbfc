import pytest

from perducer_core.errors import PerDucerError
from perducer_core.serving.export import Trained, export_model
from perducer_core.settings import SummarizerSettings


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"backend": "served"}, "the served backend"),
        ({"backend": "vanilla"}, "the vanilla backend"),
        ({"backend": "causal", "thinking_tokens": 100}, "`thinking_tokens`"),
    ],
)
def test_a_summarizer_that_an_export_cannot_hold_is_refused_before_any_work(params, tmp_path, entry, message):
    summarizers = {"mine": SummarizerSettings(model="some/model", **entry)}
    settings = params.model_copy(update={"summarizer": "mine", "summarizers": summarizers})
    with pytest.raises(PerDucerError, match=f"'mine' uses {message}.*Set `summarizer` to another entry"):
        export_model(Trained(settings, {}, None, 0, tmp_path / "absent", None, None), tmp_path / "model")
    assert not list(tmp_path.iterdir())
