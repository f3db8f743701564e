from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("game", "0008_patches"),
        ("questions", "0003_stages"),
    ]

    operations = [
        migrations.AddField(
            model_name="framescore",
            name="own_points",
            field=models.IntegerField(
                help_text="On its question's own leaderboard. Empty if it pays to the site's.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="gateattempt",
            name="most_mistakes",
            field=models.PositiveSmallIntegerField(
                help_text="The gate's rule as it began, since an owner can change it.", null=True
            ),
        ),
        migrations.AddField(
            model_name="team",
            name="projects",
            field=models.ManyToManyField(
                help_text="Open to it.", related_name="teams", to="questions.project"
            ),
        ),
        migrations.AlterField(
            model_name="crowdfit",
            name="calibration_values",
            field=models.JSONField(help_text="Empty if it has classes.", null=True),
        ),
        migrations.AlterField(
            model_name="handover",
            name="batch",
            field=models.BigIntegerField(help_text="The cells' `batch`."),
        ),
        migrations.AlterField(
            model_name="vote",
            name="answer",
            field=models.CharField(help_text="An `Answer`, or a class's number.", max_length=12),
        ),
        migrations.AddIndex(
            model_name="framescore",
            index=models.Index(
                condition=models.Q(("own_points__isnull", False)),
                fields=["question", "player"],
                name="own_leaderboards",
            ),
        ),
    ]
