"""Run the command as `python -m stipule.cli`."""

from stipule.cli import main

if __name__ == "__main__":
    main(prog_name="stipule")
