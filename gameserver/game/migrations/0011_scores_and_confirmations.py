from django.db import migrations
from django.db.models import F

_BATCH = 500


def fill_in(apps, schema_editor):
    alias = schema_editor.connection.alias
    exams = apps.get_model("game", "Exam").objects.using(alias)
    exams.update(score=(F("sensitivity") + F("specificity")) / 2)
    # The workers then count, for each player, the parasites that were confirmed before today.
    cells = apps.get_model("cells", "Cell").objects.using(alias)
    ids = list(cells.filter(reference=1, clinic__isnull=False).values_list("pk", flat=True))
    recounts = apps.get_model("game", "Recount").objects.using(alias)
    for start in range(0, len(ids), _BATCH):
        recounts.create(cells=ids[start : start + _BATCH])


class Migration(migrations.Migration):
    dependencies = [("cells", "0007_lessons"), ("game", "0010_lessons")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop, elidable=True)]
