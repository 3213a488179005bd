"""Runs the command line as `python -m onefold`."""

from onefold.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
