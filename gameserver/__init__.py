"""The Django project. docs/architecture.md shows how its apps are layered."""
