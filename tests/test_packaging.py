import re
import tomllib


def test_conda_and_pip_ask_for_the_same_packages(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    conda = re.findall(r"- (\S+>=\S+)", (root / "environment.yml").read_text())
    expected = [f"python{project['requires-python']}", *project["dependencies"]]
    assert [entry.replace("-base", "") for entry in conda] == expected
