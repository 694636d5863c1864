import re
import shlex
import shutil
from pathlib import Path

import pytest

from fixtures import pages

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/library.md"])
def test_the_python_examples_run(name, command):
    shutil.copy(pages.EXAMPLE, ".")
    exec("\n".join(blocks(ROOT / name, "python")), {})
    assert list(Path().glob("longer.*"))


def test_the_first_steps_run(command):
    shutil.copy(pages.EXAMPLE, ".")
    lines = "".join(blocks(ROOT / "docs/first-steps.md", "console")).splitlines()
    assert [command(*shlex.split(line)[2:])[0] for line in lines] == [0] * 16


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
