from django.db import migrations, models

from gameserver.sql import keys


def fill(apps, schema_editor):
    database = schema_editor.connection.alias
    keys.fill_keys(apps.get_model("accounts", "Clinic").objects.using(database), unique="name_key")
    keys.fill_keys(
        apps.get_model("accounts", "User").objects.using(database), unique="nickname_key"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="user",
            name="nickname_unique_in_any_case",
        ),
        migrations.AddField(
            model_name="clinic",
            name="name_key",
            field=keys.KeyField(of=["name"]),
        ),
        migrations.AddField(
            model_name="clinic",
            name="namesake",
            field=keys.NamesakeField(),
        ),
        migrations.AddField(
            model_name="user",
            name="email_key",
            field=keys.KeyField(of=["email"]),
        ),
        migrations.AddField(
            model_name="user",
            name="namesake",
            field=keys.NamesakeField(),
        ),
        migrations.AddField(
            model_name="user",
            name="nickname_key",
            field=keys.KeyField(of=["username"]),
        ),
        migrations.AddField(
            model_name="user",
            name="nickname_search_key",
            field=keys.SearchKeyField(of=["username"]),
        ),
        migrations.AddField(
            model_name="user",
            name="search_key",
            field=keys.SearchKeyField(of=["username", "first_name", "last_name", "email"]),
        ),
        migrations.AlterField(
            model_name="clinic",
            name="name",
            field=models.CharField(max_length=120),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop, elidable=True),
        migrations.AddConstraint(
            model_name="clinic",
            constraint=models.UniqueConstraint(
                fields=("name_key", "namesake"), name="one_clinic_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                fields=("nickname_key", "namesake"), name="one_account_per_nickname"
            ),
        ),
    ]
