"""A backup of a site in use, and what a site restored from it must hold."""

import copy

_INSIDE = "tests.operations.inside"


def back_up_in_use(bench, folder):
    """Returns what had been acknowledged when the backup began."""
    with bench.traffic.flowing():
        bench.traffic.wait_for_more(frames=3, slides=1)
        ledger = copy.copy(bench.traffic.ledger)
        ledger.frames, ledger.slides = ledger.frames.copy(), ledger.slides.copy()
        assert bench.site.call(f"{_INSIDE}.command", "backup", folder).startswith("Copied")
    return ledger


def restore(folder, site, ledger):
    assert site.call(f"{_INSIDE}.command", "restore", folder).startswith("Copied")
    assert site.call(f"{_INSIDE}.fingerprints") == site.call(f"{_INSIDE}.fingerprints_of", folder)
    # What was owed at the moment of the backup gets done, and new rows find their ids free.
    site.call("gameserver.jobs.owed.run_owed")
    assert site.call("harness.fault_checks.work_left") == []
    assert site.call("harness.fault_checks.wrong_votes", ledger) == []
    assert site.call("harness.fault_checks.wrong_files", ledger) == []
    assert site.call(f"{_INSIDE}.add_clinic") > 1
