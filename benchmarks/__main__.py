"""python -m benchmarks NAME [OPTIONS]. Only the named benchmark's own dependencies are imported."""

import sys
from importlib import import_module

NAMES = (
    "pipeline",
    "headlines",
    "promptrank",
    "train",
    "rollout",
    "feed",
    "serve",
    "desk",
    "abtest",
    "order",
    "highlights",
    "write",
    "check",
    "gradients",
    "perseval",
    "inspec",
    "scale",
)


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in NAMES:
        sys.exit(f"usage: python -m benchmarks NAME [--help], where NAME is one of: {', '.join(NAMES)}")
    import_module(f"benchmarks.{arguments[0]}").main(arguments[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
