from django.db import migrations, models
from django.db.models import Q

from vision.sheets import encode_pieces


def encode_cells_in_play(apps, schema_editor):
    """The other cells can do without: a missing piece is encoded whenever it is needed."""
    tiles = apps.get_model("cells", "Tile").objects.using(schema_editor.connection.alias)
    in_play = tiles.filter(Q(cell__pool="control") | Q(cell__queued__isnull=False)).order_by("pk")
    last = 0
    while batch := list(in_play.filter(pk__gt=last)[:200]):
        pieces = encode_pieces([tile.jpeg for tile in batch], [tile.pk % 8 for tile in batch])
        for tile, piece in zip(batch, pieces, strict=True):
            tile.piece = piece
        tiles.bulk_update(batch, ["piece"])
        last = batch[-1].pk


class Migration(migrations.Migration):
    dependencies = [("cells", "0003_thick_fields")]

    operations = [
        migrations.AddField(
            model_name="tile",
            name="piece",
            field=models.BinaryField(
                default=b"", help_text="The same at its `resting_turn`, encoded for splicing."
            ),
        ),
        migrations.RunPython(encode_cells_in_play, migrations.RunPython.noop, elidable=True),
    ]
