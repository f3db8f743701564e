from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("questions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="access",
            field=models.CharField(
                choices=[
                    ("site", "Everyone on this site"),
                    ("team", "One of my teams"),
                    ("link", "Whoever has the link"),
                ],
                default="site",
                max_length=4,
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="code",
            field=models.CharField(
                blank=True,
                help_text="The secret in its link.",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="description",
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.AddField(
            model_name="project",
            name="guests",
            field=models.ManyToManyField(
                help_text="They followed the link.", related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="state",
            field=models.CharField(
                choices=[
                    ("draft", "Not open yet"),
                    ("open", "Open"),
                    ("paused", "Paused"),
                    ("deleted", "Deleted"),
                ],
                default="open",
                max_length=7,
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="classes",
            field=models.JSONField(default=list, help_text="Each as [name, guidance]."),
        ),
        migrations.AddField(
            model_name="question",
            name="gate_length",
            field=models.PositiveSmallIntegerField(default=0, help_text="If it has classes."),
        ),
        migrations.AddField(
            model_name="question",
            name="may_turn",
            field=models.BooleanField(
                default=True, help_text="Pictures may be turned and mirrored."
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="pass_mark",
            field=models.PositiveSmallIntegerField(default=80, help_text="An owner's, in percent."),
        ),
        migrations.AlterField(
            model_name="question",
            name="gate_healthy",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="question",
            name="gate_infected",
            field=models.PositiveSmallIntegerField(default=0),
        ),
    ]
