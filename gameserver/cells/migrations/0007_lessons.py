from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cells", "0006_classes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="cell",
            name="pool",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "Not in the library"),
                    ("unvetted", "Waiting to be vetted"),
                    ("teaching", "Teaching cell: beyond doubt, and its label is revealed"),
                    ("control", "Control: secret, and as hard as real cells"),
                    (
                        "hard",
                        "Hard teaching cell: its label is revealed, and more than its source backs it",
                    ),
                    ("doubtful", "Doubtful label"),
                    ("retired", "Retired"),
                ],
                default="",
                max_length=8,
            ),
        ),
    ]
