"""Files to cells and features, in child processes."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from loky import cpu_count

from gameserver.jobs.child_process import Crashed, run_apart
from gameserver.machine import child
from gameserver.machine.child import Seen
from gameserver.questions.models import THIN
from vision.errors import Unusable
from vision.sources import Source

_MOST_CHILDREN = 4  # Each can need most of a gigabyte for a large photograph.
# A batch is worth the round trip to a child, and holds one photograph of a field at most.
_BATCH_FILES = 100
_BATCH_BYTES = 1_000_000
_SECONDS = 300

_Batch = list[tuple[Source, bytes | Unusable]]
_Results = list[tuple[Source, Seen | Unusable]]


def look_at(
    sources: Iterable[Source], classifier: str, question: str = THIN, *, keep: bool = False
) -> Iterator[tuple[Source, Seen | Unusable]]:
    """Each source, in order, with its cells or the reason why it has none."""
    children = min(cpu_count(), _MOST_CHILDREN)
    pending: deque[Future[_Results]] = deque()
    # `run_apart` keeps a child for each thread.
    with ThreadPoolExecutor(children) as threads:
        for batch in _batches(sources):
            pending.append(threads.submit(_look, batch, (classifier, question, keep)))
            if len(pending) > 2 * children:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _batches(sources: Iterable[Source]) -> Iterator[_Batch]:
    batch: _Batch = []
    size = 0
    for source in sources:
        try:
            image = source.read()
        except Unusable as error:
            batch.append((source, error))
        else:
            batch.append((source, image))
            size += len(image)
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _look(batch: _Batch, how: tuple[str, str, bool]) -> _Results:
    images = [image for _, image in batch if isinstance(image, bytes)]
    try:
        seen = iter(run_apart(child.look, images, *how, seconds=_SECONDS) if images else [])
    except Crashed as crash:
        if len(batch) == 1:
            return [(batch[0][0], Unusable(f"Reading this file {crash}."))]
        return [result for single in batch for result in _look([single], how)]
    return [(source, next(seen) if isinstance(read, bytes) else read) for source, read in batch]
