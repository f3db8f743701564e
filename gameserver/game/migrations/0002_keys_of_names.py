from django.db import migrations, models

from gameserver.sql import keys


def fill(apps, schema_editor):
    database = schema_editor.connection.alias
    keys.fill_keys(apps.get_model("game", "Team").objects.using(database), unique="name_key")


class Migration(migrations.Migration):
    dependencies = [
        ("game", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="team",
            name="team_name_unique_in_any_case",
        ),
        migrations.AddField(
            model_name="team",
            name="name_key",
            field=keys.KeyField(of=["name"]),
        ),
        migrations.AddField(
            model_name="team",
            name="namesake",
            field=keys.NamesakeField(),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop, elidable=True),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.UniqueConstraint(
                fields=("name_key", "namesake"), name="one_team_per_name"
            ),
        ),
    ]
