"""What the clinic's pages show at a glance: of a slide, a patient or the worklist."""
