"""How is Onefold used from a terminal? It parses a command, runs it and prints the result."""


def main(arguments: list[str] | None = None) -> int:
    """Runs one command and returns its exit code."""
    try:
        from onefold.cli.dispatch import dispatch

        return dispatch(arguments)
    except KeyboardInterrupt:
        return 130
