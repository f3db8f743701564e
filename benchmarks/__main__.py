"""Run every benchmark, or those whose names start with one of the arguments."""

import subprocess
import sys
from pathlib import Path


def _is_benchmark(path: Path) -> bool:
    return not path.name.startswith("_") and "\ndef main(" in path.read_text(encoding="utf-8")


def main() -> None:
    known = [
        path.stem for path in sorted(Path(__file__).parent.glob("*.py")) if _is_benchmark(path)
    ]
    chosen = [name for name in known if name.startswith(tuple(sys.argv[1:]) or "")]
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
