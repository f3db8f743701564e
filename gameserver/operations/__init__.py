"""Running a site: start-up, health and backups."""
