"""The entry point of ``python -m solvbench``."""

from .cli import main

if __name__ == "__main__":
    main()
