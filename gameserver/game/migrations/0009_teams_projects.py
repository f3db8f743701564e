from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("game", "0008_patches"),
        ("questions", "0002_classes"),
    ]

    operations = [
        migrations.AddField(
            model_name="team",
            name="projects",
            field=models.ManyToManyField(
                help_text="Open to it.", related_name="teams", to="questions.project"
            ),
        ),
    ]
