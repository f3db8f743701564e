import doctest
import re
from pathlib import Path

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "statistics.md"


def test_the_manuals_examples_print_what_it_says():
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    parsed = doctest.DocTestParser().get_doctest(examples, {}, MANUAL.name, None, 0)
    result = doctest.DocTestRunner().run(parsed)
    assert result.attempted
    assert not result.failed
