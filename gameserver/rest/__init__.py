"""What the apps' API endpoints share."""
