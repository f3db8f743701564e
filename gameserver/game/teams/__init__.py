"""Teams: a class joins by a link, and its leader follows its results."""
