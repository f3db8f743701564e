import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cells", "0007_lessons"),
        ("game", "0011_scores_and_confirmations"),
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
                    "recount_after",
                    models.BigIntegerField(
                        help_text="The cell that a recount has reached.", null=True
                    ),
                ),
                (
                    "fit",
                    models.ForeignKey(
                        help_text="That gave its shares.",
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
                "indexes": [
                    models.Index(fields=["pile", "status"], name="pictures_by_status"),
                    models.Index(fields=["pile", "cell"], name="pictures_in_order"),
                ],
            },
        ),
    ]
