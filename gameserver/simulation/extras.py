"""What a site is given besides its sample clinic. Each part is added only if the site lacks it."""

from gameserver.projects.sample import create_sample_project
from gameserver.simulation.drawn_fields import load_drawn_fields
from gameserver.simulation.sample import load_drawn_hard_cells, load_drawn_stages


def load_extras() -> None:
    load_drawn_hard_cells()
    load_drawn_fields()
    load_drawn_stages()
    create_sample_project()
