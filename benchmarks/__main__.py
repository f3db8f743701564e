"""Run every benchmark, or those that the arguments name: `fusion`, `fusion.speed`, `cutting`."""

import subprocess
import sys
from pathlib import Path

_FOLDER = Path(__file__).parent


def _is_benchmark(path: Path) -> bool:
    return not path.name.startswith("_") and "\ndef main(" in path.read_text(encoding="utf-8")


def _matching(start: str, known: list[str]) -> list[str]:
    """By the start of the whole name or, failing that, of the name within its folder."""
    whole = [name for name in known if name.replace(".", "_").startswith(start.replace(".", "_"))]
    return whole or [name for name in known if name.rpartition(".")[2].startswith(start)]


def main() -> None:
    paths = filter(_is_benchmark, sorted(_FOLDER.rglob("*.py")))
    known = [".".join(path.relative_to(_FOLDER).with_suffix("").parts) for path in paths]
    chosen = sorted({name for start in sys.argv[1:] or [""] for name in _matching(start, known)})
    if not chosen:
        sys.exit(f"No such benchmark. There are: {', '.join(known)}.")
    # Each has a process of its own, so that none inherits another's memory or warm caches.
    failed = [
        name for name in chosen if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"])
    ]
    if failed:
        sys.exit(f"Did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
