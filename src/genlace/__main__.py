"""``python -m genlace``."""

from genlace.cli import main

if __name__ == "__main__":
    main()
