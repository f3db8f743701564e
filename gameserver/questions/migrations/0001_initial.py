import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def add_built_ins(apps, schema_editor):
    alias = schema_editor.connection.alias
    projects = apps.get_model("questions", "Project").objects.using(alias)
    malaria, _ = projects.get_or_create(slug="malaria", title="Malaria")
    # The gate of the 2012 paper: 259 of 261 is 99.2%, and 258 is 98.9%.
    apps.get_model("questions", "Question").objects.using(alias).get_or_create(
        slug="thin",
        project=malaria,
        title="Is this red cell infected?",
        gate_infected=20,
        gate_healthy=241,
        gate_mistakes=2,
    )
    apps.get_model("questions", "Question").objects.using(alias).get_or_create(
        slug="thick",
        project=malaria,
        title="Is this spot on a thick film a parasite?",
        gate_infected=10,  # Each of these cells brings the patch that it lies on.
        gate_healthy=2,
        gate_mistakes=5,
    )


class Migration(migrations.Migration):
    initial = True

    dependencies = [migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("slug", models.SlugField(primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=100)),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="Empty if built in.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="projects",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("slug", models.SlugField(primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=200)),
                ("gate_infected", models.PositiveSmallIntegerField()),
                ("gate_healthy", models.PositiveSmallIntegerField()),
                (
                    "gate_mistakes",
                    models.PositiveSmallIntegerField(help_text="The most that still pass."),
                ),
                (
                    "controls_version",
                    models.UUIDField(
                        default=uuid.uuid4,
                        help_text="Changes with its pools, unless cells only joined them: past answers then stand.",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="questions",
                        to="questions.project",
                    ),
                ),
            ],
        ),
        migrations.RunPython(add_built_ins, migrations.RunPython.noop),
    ]
