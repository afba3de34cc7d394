"""`python -m clicklens`."""

from clicklens.cli.app import main

if __name__ == "__main__":
    main()
