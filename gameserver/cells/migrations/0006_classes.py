from django.db import migrations, models

import gameserver.cells.models


class Migration(migrations.Migration):
    dependencies = [
        ("cells", "0005_checked_fields"),
    ]

    operations = [
        migrations.RemoveIndex(model_name="cell", name="confirmed_cells"),
        migrations.RenameField(model_name="referencelabel", old_name="infected", new_name="label"),
        migrations.AlterField(
            model_name="referencelabel",
            name="label",
            field=gameserver.cells.models.LabelField(
                help_text="Empty takes an earlier label back.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="cell",
            name="batch",
            field=models.BigIntegerField(
                help_text="Its slide's id, or its pile's id with a minus sign.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="cell",
            name="reference",
            field=gameserver.cells.models.LabelField(
                help_text="The latest reference label.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="referencelabel",
            name="source",
            field=models.CharField(
                choices=[
                    ("published", "Came with the library"),
                    ("drawn", "Known, because the cell was drawn"),
                    ("review", "A clinician's review"),
                    ("admin", "An admin's check of a doubtful label"),
                    ("owner", "The word of a project's owner"),
                ],
                max_length=9,
            ),
        ),
        migrations.AddIndex(
            model_name="cell",
            index=models.Index(
                condition=models.Q(("reference", True)), fields=["clinic"], name="confirmed_cells"
            ),
        ),
    ]
