from django.urls import include, path

from gameserver.reports.views import (
    cells,
    clinics,
    images,
    panels,
    quality,
    rechecks,
    records,
    review,
    signing,
    slides,
    staff,
    stages,
    tally,
)

_of_a_slide = [
    path("", slides.slide, name="slide"),
    path("files/", slides.add_files, name="slide-files"),
    path("images/", images.image_list, name="slide-images"),
    path("images/move/", images.move_images, name="move-images"),
    path("images/<int:image>/remove/", images.remove_image, name="remove-image"),
    path("images/<int:image>/cut/", images.cut_again, name="cut-again"),
    path("edit/", slides.edit_slide, name="edit-slide"),
    path("delete/", slides.delete_slide, name="delete-slide"),
    path("cells/", cells.cell_list, name="slide-cells"),
    path("cells/<int:cell>/", cells.cell, name="slide-cell"),
    path("fields/<int:image>/", cells.field, name="slide-field"),
    path("review/", review.review, name="review"),
    path("stages/", stages.stages, name="slide-stages"),
    path("tally/", tally.tally, name="tally"),
    path("sign/", signing.sign, name="sign"),
    path("rechecks/", quality.of_slide, name="slide-rechecks"),
    path("reports/<int:version>/", signing.report, name="report"),
]

_of_a_clinic = [
    path("", clinics.clinic_settings, name="clinic-settings"),
    path("register/", records.register, name="register-of-slides"),
    path("returns/", records.monthly_return, name="returns"),
    path("returns/<month:month>/", records.monthly_return, name="return"),
    path("dhis2/", records.dhis2_ids, name="dhis2-ids"),
    path("quality/", quality.overview, name="quality"),
    path("quality/sample/", quality.sample, name="sample"),
    path("rechecks/<int:recheck>/cancel/", quality.cancel, name="cancel-recheck"),
    path("panels/new/", panels.new_panel, name="new-panel"),
    path("panels/<int:panel>/", panels.panel, name="panel"),
    path("panels/<int:panel>/<int:user>/", panels.record, name="panel-record"),
    path("staff/", staff.staff_list, name="staff"),
    path("staff/<int:user>/", staff.member, name="member"),
    path("invitations/<int:invitation>/cancel/", staff.cancel_invitation, name="cancel-invitation"),
]

urlpatterns = [
    path("slides/", slides.slide_list, name="worklist"),
    path("slides/scan/", records.scan, name="scan"),
    path("slides/new/", slides.new_slide, name="new-slide"),
    path("slides/new/tally/", tally.new_tally, name="new-tally"),
    path("slides/<int:id>/", include(_of_a_slide)),
    path("rechecks/<int:id>/", rechecks.read, name="recheck"),
    path("rechecks/<int:id>/cells/<slug:film>/", rechecks.board, name="recheck-board"),
    path("rechecks/<int:id>/commit/", rechecks.commit, name="commit-recheck"),
    path("clinics/<int:id>/", include(_of_a_clinic)),
]
