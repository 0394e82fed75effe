import subprocess
import sys

import pytest

from harness.cli.parser import create_parser

LIST_IMPORTS_SCRIPT = """
import sys
initial_modules = set(sys.modules)
from harness.cli.main import create_parser
create_parser().format_help()
new_modules = {name for name, module in sys.modules.items() if module} - initial_modules
new_packages = {name.partition(".")[0] for name in new_modules}
print(*(new_packages - sys.stdlib_module_names))
"""
COMMANDS = [
    *["demo", "list", "predict", "collect", "audit", "audience", "train", "eval", "board", "submit"],
    *["verify", "push", "pull", "bench", "check", "study tables", "study features", "study teaching"],
    *["gallery people", "gallery keep", "gallery add", "gallery tie", "gallery remove", "gallery show"],
]


def test_help_imports_no_third_party_package():
    assert subprocess.check_output([sys.executable, "-c", LIST_IMPORTS_SCRIPT], text=True).split() == [
        "harness"
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_command_prints_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        create_parser().parse_args([*command.split(), "--help"])
    assert "--workspace" in capsys.readouterr().out
