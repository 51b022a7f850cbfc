import subprocess
import sys

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.evaluation.metrics.quality import Quality


@pytest.mark.parametrize(
    ("measure", "wanted"), [("bleurt", "a folder"), ("ape", "word vectors"), ("g_eval", "served")]
)
def test_a_measure_without_its_model_is_refused_before_any_other_is_fetched(measure, wanted):
    with pytest.raises(PerDucerError, match=f"Set measure_models.{measure} to .*{wanted}"):
        Quality({"bartscore": "no such model", measure: None}, language="en")


@pytest.mark.slow
def test_without_optional_measures_nothing_heavy_is_imported():
    code = (
        "import sys; from perducer_core.evaluation.metrics.quality import Quality;"
        "assert Quality({}, language='en').system_figures(None, None, {}) == {};"
        "assert not {'torch', 'transformers', 'openai'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
