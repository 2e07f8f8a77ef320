"""Run the command as `python -m stipule.cli`."""

from stipule.cli import main

main(prog_name="stipule")
