"""Shows a run's messages in a terminal or a notebook."""

import sys
import warnings
from pathlib import Path


class Console:
    """The methods are those of the library's ``Console``."""

    def __init__(self) -> None:
        self._shown = 0

    def info(self, text: str) -> None:
        self.progress("")
        print(text, file=sys.stderr)

    def warning(self, text: str) -> None:
        self.progress("")
        warnings.warn(text, skip_file_prefixes=(str(Path(__file__).parent),), stacklevel=2)

    def progress(self, line: str) -> None:
        # Notebooks redraw a line after a carriage return, but know no code for erasing it.
        if line or self._shown:
            end = "" if line else "\r"
            print(f"\r{line:<{self._shown}}", end=end, file=sys.stderr, flush=True)
        self._shown = len(line)
