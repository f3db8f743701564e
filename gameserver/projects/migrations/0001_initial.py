import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cells", "0007_lessons"),
        ("questions", "0003_stages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Picture",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_example", models.BooleanField()),
                (
                    "name",
                    models.CharField(help_text="With its folders. Never a path.", max_length=500),
                ),
                (
                    "archive",
                    models.CharField(blank=True, help_text="The zip it came in.", max_length=500),
                ),
                ("file", models.FileField(max_length=200, upload_to="")),
                (
                    "given_class",
                    models.CharField(
                        blank=True,
                        help_text="What an example's folder or table calls it.",
                        max_length=500,
                    ),
                ),
                (
                    "cell",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pictures",
                        to="cells.cell",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pictures",
                        to="questions.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Problem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_examples", models.BooleanField()),
                ("name", models.CharField(max_length=500)),
                ("reason", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="problems",
                        to="questions.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_examples", models.BooleanField()),
                ("name", models.CharField(max_length=500)),
                ("file", models.FileField(max_length=200, upload_to="")),
                ("entries", models.PositiveIntegerField(help_text="The files in it.")),
                ("entries_read", models.PositiveIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="questions.project",
                    ),
                ),
            ],
        ),
    ]
