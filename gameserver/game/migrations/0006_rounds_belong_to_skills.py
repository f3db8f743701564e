from django.db import migrations, models

MOVED_TO_SKILL = [
    "consensus_counts",
    "control_counts",
    "controls_read",
    "doubt",
    "is_informative",
    "last_dealt_at",
    "needs_practice",
    "panel_healthy",
    "panel_infected",
    "panel_library",
    "qualified_at",
    "returned_after",
    "sensitivity",
    "sensitivity_high",
    "sensitivity_low",
    "specificity",
    "specificity_high",
    "specificity_low",
    "weight_healthy",
    "weight_infected",
]


def to_skill(model, field=models.ForeignKey, **options):
    return [
        migrations.RenameField(model, "player", "skill"),
        migrations.AlterField(model, "skill", field("game.skill", models.CASCADE, **options)),
    ]


class Migration(migrations.Migration):
    dependencies = [("game", "0005_questions")]

    operations = [
        migrations.RemoveConstraint("gateattempt", "one_gate_at_a_time"),
        migrations.RemoveConstraint("missedcell", "missed_once"),
        *to_skill("gateattempt", related_name="attempts"),
        *to_skill("exam", related_name="exams"),
        *to_skill("missedcell", related_name="missed", db_index=False),
        *to_skill(
            "practicerecord",
            models.OneToOneField,
            related_name="practice",
            primary_key=True,
            serialize=False,
        ),
        migrations.AddConstraint(
            "gateattempt",
            models.UniqueConstraint(
                fields=["skill"], condition=models.Q(outcome="playing"), name="one_gate_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            "missedcell", models.UniqueConstraint(fields=["skill", "cell"], name="missed_once")
        ),
        *(migrations.RemoveField("player", name) for name in MOVED_TO_SKILL),
    ]
