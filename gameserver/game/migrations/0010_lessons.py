import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cells", "0007_lessons"),
        ("game", "0009_classes"),
        ("questions", "0003_stages"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Nominee",
            fields=[
                (
                    "cell",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="nominee",
                        serialize=False,
                        to="cells.cell",
                    ),
                ),
                ("is_open", models.BooleanField(db_index=True, default=True)),
            ],
        ),
        migrations.AddField(
            model_name="day",
            name="confirmed",
            field=models.PositiveIntegerField(
                default=0, help_text="Found, by a clinician's review."
            ),
        ),
        migrations.AddField(
            model_name="exam",
            name="level",
            field=models.CharField(
                choices=[("basic", "Basic"), ("advanced", "Advanced"), ("race", "Race")],
                default="basic",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="exam",
            name="score",
            field=models.FloatField(
                default=0, help_text="Their mean or, with classes, the share right."
            ),
        ),
        migrations.AddField(
            model_name="framescore",
            name="confirmed",
            field=models.PositiveIntegerField(
                default=0, help_text="Found, by a clinician's review."
            ),
        ),
        migrations.AlterField(
            model_name="exam",
            name="cells",
            field=models.JSONField(help_text="The draw, as [cell id, label] in the order dealt."),
        ),
        migrations.AlterField(
            model_name="exam",
            name="mistakes",
            field=models.JSONField(default=list, help_text="Each as [frame key, place, label]."),
        ),
        migrations.AlterField(
            model_name="gateattempt",
            name="cells",
            field=models.JSONField(help_text="The draw, as [cell id, label] in the order dealt."),
        ),
        migrations.AlterField(
            model_name="gateattempt",
            name="mistakes",
            field=models.JSONField(default=list, help_text="Each as [frame key, place, label]."),
        ),
        migrations.AlterField(
            model_name="patch",
            name="part",
            field=models.SmallIntegerField(
                choices=[
                    (0, "SLIDE"),
                    (1, "CONTROL"),
                    (2, "TEACHING"),
                    (3, "FILLER"),
                    (4, "NOMINEE"),
                ]
            ),
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=[
                            ("exam", "Exam"),
                            ("advanced", "Advanced exam"),
                            ("rating", "Reach a rating"),
                            ("frames", "Play or practise some frames"),
                            ("race", "Class race"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "target",
                    models.PositiveSmallIntegerField(
                        help_text="A rating, frames or minutes.", null=True
                    ),
                ),
                (
                    "paper",
                    models.JSONField(
                        default=list, help_text="The cells that everyone gets, as an exam's."
                    ),
                ),
                (
                    "starts_at",
                    models.DateTimeField(help_text="Empty until a race is started.", null=True),
                ),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "question",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default="thin",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="questions.question",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="game.team",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="exam",
            name="assignment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="exams",
                to="game.assignment",
            ),
        ),
        migrations.CreateModel(
            name="Lesson",
            fields=[
                (
                    "cell",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="lesson",
                        serialize=False,
                        to="cells.cell",
                    ),
                ),
                ("rating", models.FloatField(null=True)),
                ("deviation", models.FloatField(null=True)),
                (
                    "look_alike",
                    models.CharField(
                        blank=True, help_text="A kind of the field guide.", max_length=20
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=300)),
                (
                    "noted_by",
                    models.ForeignKey(
                        help_text="Empty if it was drawn so.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Puzzle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.DateField()),
                ("layout", models.JSONField(help_text="As a frame's.")),
                (
                    "question",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        default="thin",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="questions.question",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RatingStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("value", models.FloatField()),
                ("deviation", models.FloatField()),
                (
                    "skill",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="game.skill",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RealName",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="real_names",
                        to="game.player",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="real_names",
                        to="game.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Solution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answers", models.JSONField()),
                (
                    "player",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="solutions",
                        to="game.player",
                    ),
                ),
                (
                    "puzzle",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="solutions",
                        to="game.puzzle",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Opinion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answer", models.CharField(max_length=12)),
                (
                    "cell",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cells.cell",
                    ),
                ),
                (
                    "frame",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="game.frame",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="game.player",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("cell", "player"), name="one_opinion")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="puzzle",
            constraint=models.UniqueConstraint(
                fields=("question", "date"), name="one_puzzle_a_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="realname",
            constraint=models.UniqueConstraint(fields=("team", "player"), name="one_real_name"),
        ),
        migrations.AddConstraint(
            model_name="solution",
            constraint=models.UniqueConstraint(fields=("puzzle", "player"), name="one_attempt"),
        ),
    ]
