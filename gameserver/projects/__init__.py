"""Anyone's own pictures and classes, labelled by the crowd."""
