import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cells", "0006_classes"),
        ("game", "0009_classes"),
        ("questions", "0003_stages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "shares",
                    models.JSONField(
                        help_text="Of each class, which are its pictures' prior.", null=True
                    ),
                ),
                (
                    "shares_from",
                    models.PositiveIntegerField(default=0, help_text="The votes that gave them."),
                ),
                ("votes", models.PositiveIntegerField(default=0)),
                (
                    "fit",
                    models.ForeignKey(
                        help_text="Of its last full count.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="game.crowdfit",
                    ),
                ),
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pile",
                        to="questions.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                (
                    "cell",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="consensus",
                        serialize=False,
                        to="cells.cell",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting for votes"),
                            ("sure", "Settled by players"),
                            ("unsure", "Unsure"),
                            ("decided", "Decided by a person"),
                        ],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                (
                    "label",
                    models.PositiveSmallIntegerField(
                        help_text="Empty while nothing is known.", null=True
                    ),
                ),
                (
                    "confidence",
                    models.FloatField(help_text="The largest of the probabilities.", null=True),
                ),
                (
                    "probabilities",
                    models.JSONField(help_text="Of each class, from the votes alone.", null=True),
                ),
                (
                    "votes",
                    models.PositiveSmallIntegerField(default=0, help_text="Abstentions included."),
                ),
                ("counts", models.JSONField(default=list, help_text="The votes for each class.")),
                (
                    "pile",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pictures",
                        to="consensus.pile",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["pile", "status"], name="pictures_by_status")],
            },
        ),
    ]
