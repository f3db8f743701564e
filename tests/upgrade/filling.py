"""A script that release 1.0 runs, to fill a site, back it up and print what it holds as JSON.

Every import here is the release's own, its test helpers included. Do not follow today's renames.
"""

import hashlib
import io
import json
import sys

import django


def fill(backup):
    from django.core.management import call_command
    from django.db import connection

    from gameserver.accounts.tokens import issue_token
    from gameserver.game.answering import answer_frame
    from gameserver.game.dealing import deal
    from gameserver.jobs import owed
    from gameserver.machine.training import train_library
    from tests import factories as make
    from tests.reports.lab import Lab, api, crowd_reads, field_file

    call_command("migrate", verbosity=0)
    make.make_library(teaching=(2, 2), controls=(5, 5), drawn=True)
    make.make_library(teaching=(2, 2), controls=(30, 30))
    model = train_library()
    lab, admin = Lab(), make.make_admin()

    counted = lab.slide(4, 10, patient_reference="Иванова")
    crowd_reads(counted, players=2)
    lab.review(counted)
    lab.sign(counted, species=["falciparum"], comment="Rings seen.")
    lab.review(counted, {min(counted.truth): False})
    lab.sign(counted, species=["vivax"], reason="One was a platelet.")
    make.configure(min_cells=20)
    clean = lab.upload(field_file(), red_cell_count=4.2)
    lab.review(clean, dict.fromkeys(clean.cells.values_list("cell", flat=True), False))
    lab.sign(clean)
    make.work()

    # Left unfinished: an answer that is not fused, an open frame and an upload that is not cut.
    being_read, uncut = lab.slide(0, 10), lab.upload(accession="UNCUT")
    # On SQLite the release took these for two names, and both must still sign in.
    player = make.make_player("émile")
    namesake = make.make_player("Émile" if connection.vendor == "sqlite" else "Émilie")
    answered, open_frame = deal(namesake, "play"), deal(player, "play")
    answer_frame(namesake, answered.key, make.right_answers(answered))
    lab.add(uncut, make.crop_file(infected=True, seed=99))
    for name in owed._jobs:  # With Redis, a message of every kind now waits in it.
        owed._publish(name, owed.SITE)

    signed, picture = (counted, clean), api(clean, f"images/{clean.images.get().pk}/picture/")
    held = {
        "token": issue_token(admin, "Script")[1],
        "session": make.client_for(player).cookies["sessionid"].value,
        "admin_session": make.client_for(admin).cookies["sessionid"].value,
        "passwords": {user.username: make.PASSWORD for user in (player, namesake)},
        "reports": {slide.pk: lab.get(slide, "reports/") for slide in signed},
        "fhir": {slide.pk: lab.get(slide, "fhir.json") for slide in signed},
        "picture": [picture, hashlib.sha256(lab.owner.get(picture).content).hexdigest()],
        "votes": {counted.pk: lab.get(counted)["votes"]},
        "model": {"id": model.pk, "state": "active", "figures": model.figures},
        "frame": {"id": str(open_frame.key), "answers": make.right_answers(open_frame)},
        "being_read": being_read.pk,
        "uncut": uncut.pk,
    }
    call_command("backup", backup, stdout=io.StringIO())
    return held


if __name__ == "__main__":
    django.setup()
    print(json.dumps(fill(sys.argv[1])))
