from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_duties"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="may_own_projects",
            field=models.BooleanField(default=False),
        ),
    ]
