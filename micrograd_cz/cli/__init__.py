"""The `micrograd-cz` command."""

import os
import sys
from collections.abc import Sequence

from .arguments import parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. Return 0; 1 for a check that does not pass; 2 for invalid input."""
    try:
        run_command, options = parse_arguments(sys.argv[1:] if argv is None else argv)
        exit_status = run_command(**options) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (ValueError, TypeError, ArithmeticError, OSError, RuntimeError, ImportError) as error:
        print("micrograd-cz:", error, file=sys.stderr)
        return 2
    return exit_status
