from django.urls import include, path

from gameserver.reports.api import (
    cells,
    clinics,
    images,
    pictures,
    rechecks,
    records,
    reports,
    slides,
    stages,
    tallies,
)

_of_a_slide = [
    path("", slides.SlideView.as_view(), name="api-slide"),
    path("files/", slides.FilesView.as_view()),
    path("images/", images.ImagesView.as_view()),
    path("images/<int:image>/", images.ImageView.as_view()),
    path("images/<int:image>/cut/", images.CutAgainView.as_view()),
    path("images/<int:image>/picture/", pictures.PictureView.as_view(), name="api-picture"),
    path("images/<int:image>/thumbnail/", pictures.ThumbnailView.as_view(), name="api-thumbnail"),
    path("images/<int:image>/marks/", cells.MarksView.as_view(), name="api-marks"),
    path("images/<int:image>/check/", cells.CheckView.as_view(), name="api-check"),
    path("images/<int:image>/move/", images.MoveView.as_view()),
    path("cells/", cells.CellsView.as_view()),
    path("cells/<int:cell>/", cells.CellView.as_view()),
    path("cells/<int:cell>/tile/", pictures.TileView.as_view(), name="api-tile"),
    path(
        "cells/<int:cell>/surroundings/",
        pictures.SurroundingsView.as_view(),
        name="api-surroundings",
    ),
    path("reviews/", cells.ReviewsView.as_view(), name="api-reviews"),
    path("stages/", stages.StagesView.as_view(), name="api-stages"),
    path("tallies/", tallies.TalliesView.as_view(), name="api-tallies"),
    path("reports/", reports.ReportsView.as_view()),
    path("reports/<int:version>/", reports.ReportView.as_view()),
    path("cells.csv", reports.CsvView.as_view(), name="api-csv"),
    path("films.csv", reports.FilmsCsvView.as_view(), name="api-films-csv"),
    path("export.json", reports.ExportView.as_view(), name="api-export"),
    path("fhir.json", reports.FhirView.as_view(), name="api-fhir"),
]

_of_a_clinic = [
    path("settings/", clinics.ClinicSettingsView.as_view()),
    path("register.csv", records.RegisterCsvView.as_view(), name="api-register"),
    path("returns/<month:month>/", records.ReturnView.as_view()),
    path(
        "returns/<month:month>/figures.csv", records.ReturnCsvView.as_view(), name="api-return-csv"
    ),
    path("returns/<month:month>/dhis2.json", records.Dhis2View.as_view(), name="api-return-dhis2"),
]

urlpatterns = [
    path("slides/", slides.SlidesView.as_view(), name="api-slides"),
    path("slides/<int:id>/", include(_of_a_slide)),
    path("rechecks/<int:id>/tallies/", rechecks.TallyView.as_view(), name="api-recheck-tally"),
    path(
        "rechecks/<int:id>/cells/<slug:film>/<int:place>/",
        rechecks.TileView.as_view(),
        name="api-recheck-tile",
    ),
    path("clinics/<int:id>/", include(_of_a_clinic)),
]
