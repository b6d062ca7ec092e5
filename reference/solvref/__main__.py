"""The entry point of ``python -m solvref``."""

from .cli import main

if __name__ == "__main__":
    main()
