from django.conf import settings
from django.db import migrations, models

from gameserver.sql import keys


def fill(apps, schema_editor):
    database = schema_editor.connection.alias
    keys.fill_keys(apps.get_model("slides", "Slide").objects.using(database))


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_keys_of_names"),
        ("slides", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="slide",
            name="slides_by_patient",
        ),
        migrations.RemoveIndex(
            model_name="slide",
            name="slides_by_accession",
        ),
        migrations.AddField(
            model_name="slide",
            name="accession_key",
            field=keys.KeyField(of=["accession"]),
        ),
        migrations.AddField(
            model_name="slide",
            name="patient_key",
            field=keys.KeyField(of=["patient_reference"]),
        ),
        migrations.AddField(
            model_name="slide",
            name="search_key",
            field=keys.SearchKeyField(of=["accession", "patient_reference"]),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop, elidable=True),
        migrations.AddIndex(
            model_name="slide",
            index=models.Index(fields=["clinic", "patient_key"], name="slides_by_patient"),
        ),
        migrations.AddIndex(
            model_name="slide",
            index=models.Index(fields=["clinic", "accession_key"], name="slides_by_accession"),
        ),
    ]
