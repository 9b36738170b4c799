"""`python -m lumen_rf` is the `lumen-rf` command."""

from lumen_rf.cli import main

if __name__ == "__main__":
    main()
