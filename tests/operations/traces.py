import subprocess


def files_holding(trace, folder):
    """Read by another process: closing a database's file here would drop this one's locks on it."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in paths if trace in _read(path)]


def _read(path):
    return subprocess.run(["cat", path], capture_output=True, check=False).stdout
