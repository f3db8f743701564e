from django.db import migrations


def add_stages(apps, schema_editor):
    questions = apps.get_model("questions", "Question").objects
    questions.using(schema_editor.connection.alias).get_or_create(
        slug="stage",
        project_id="malaria",
        title="Which stage is this parasite?",
        classes=[
            ["Ring", "A thin loop of blue with one or two red dots, and a clear middle."],
            ["Trophozoite", "A thicker or ragged blue body with one red mass, often with pigment."],
            ["Schizont", "Several separate red or purple masses, round a clump of pigment."],
            ["Gametocyte", "One compact body with scattered pigment: a crescent, or a full disc."],
        ],
        gate_length=20,
        gate_mistakes=4,
    )


class Migration(migrations.Migration):
    dependencies = [("questions", "0002_classes")]

    operations = [migrations.RunPython(add_stages, migrations.RunPython.noop)]
