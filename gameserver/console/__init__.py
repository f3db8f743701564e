"""The admins' pages and API: watching the crowd, and running the site."""
