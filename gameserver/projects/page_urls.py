from django.urls import include, path

from gameserver.projects import views
from gameserver.questions.models import State

_OF_ONE = [
    path("", views.overview, name="project"),
    path("examples/", views.examples, name="project-examples"),
    path("pictures/", views.pictures, name="project-pictures"),
    path("settings/", views.project_settings, name="project-settings"),
    path("open/", views.set_state, {"state": State.OPEN}, "project-open"),
    path("pause/", views.set_state, {"state": State.PAUSED}, "project-pause"),
    path("link/", views.renew_link, name="project-link"),
    path("delete/", views.delete, name="project-delete"),
    path("join/<slug:code>/", views.join, name="project-join"),
]
urlpatterns = [
    path("projects/", views.projects, name="projects"),
    path("projects/new/", views.new_project, name="new-project"),
    path("projects/<slug:slug>/", include(_OF_ONE)),
]
