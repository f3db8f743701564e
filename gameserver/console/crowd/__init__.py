"""How well the players read, each and together."""
