from django.urls import include, path

from gameserver.projects.api import pictures, projects

_OF_ONE = [
    path("", projects.ProjectView.as_view()),
    path("link/", projects.LinkView.as_view()),
    path("join/", projects.JoinView.as_view()),
    path("results/", projects.ResultsView.as_view()),
    path("export.zip", projects.ExportView.as_view(), name="project-export"),
    path("examples/", pictures.ExamplesView.as_view()),
    path("examples/match/", pictures.MatchView.as_view()),
    path("problems/", pictures.ProblemsView.as_view()),
    path("pictures/", pictures.PicturesView.as_view()),
    path("pictures/<int:id>/", pictures.PictureView.as_view()),
    path("pictures/<int:id>/tile/", pictures.TileView.as_view(), name="project-tile"),
]
urlpatterns = [
    path("projects/", projects.ProjectsView.as_view()),
    path("projects/<slug:slug>/", include(_OF_ONE)),
]
