from django.urls import path

from gameserver.game import views, web_app
from gameserver.game.courses import views as courses
from gameserver.game.daily import views as daily
from gameserver.game.hunt import views as hunt
from gameserver.game.lessons import views as lessons
from gameserver.game.own_data import views as own_data
from gameserver.game.practice import views as practice
from gameserver.game.rewards import views as rewards
from gameserver.game.teams import views as teams

urlpatterns = [
    path("", views.home, name="home"),
    path("tutorial/", views.tutorial_page, name="tutorial"),
    path("guide/", views.guide, name="guide"),
    path("guide/<slug:kind>/<int:example>.jpg", views.guide_picture, name="guide-picture"),
    path("gate/", views.gate, name="gate"),
    path("play/", views.play, name="play"),
    path("hunt/", hunt.hunt, name="hunt"),
    path("hunt/drawn/<int:number>/", hunt.drawn_patch),
    path("leaderboard/", rewards.leaderboard_page, name="leaderboard"),
    path("leaderboard/teams/", rewards.leaderboard_page, {"of_teams": True}, "team-leaderboard"),
    path("profile/", rewards.profile_page, name="profile"),
    path("practice/", practice.practice, name="practice"),
    path("practice/cells/", practice.drill, name="drill"),
    path("practice/exams/", practice.start_exam, name="start-exam"),
    path("practice/exams/<int:pk>/", practice.exam_page, name="exam"),
    path("practice/cells/<slug:slug>/", practice.drill, name="drill"),
    path("practice/<slug:slug>/", practice.practice, name="practice"),
    path("practice/<slug:slug>/exams/", practice.start_exam, name="start-exam"),
    path("daily/", daily.daily, name="daily"),
    path("daily/<slug:slug>/", daily.daily, name="daily"),
    path("summary/", rewards.summary_page, name="summary"),
    path("summary/<slug:slug>/", rewards.summary_page, name="summary"),
    path("lessons/<int:id>/", lessons.lesson, name="lesson"),
    path("lessons/<slug:slug>/", lessons.lessons, name="lessons"),
    path("teams/", teams.teams, name="teams"),
    path("teams/join/<slug:code>/", teams.join, name="team-join"),
    path("teams/<int:pk>/", teams.team_page, name="team"),
    path("teams/<int:pk>/link/", teams.renew_link, name="team-link"),
    path("teams/<int:pk>/members/<int:member>/remove/", teams.remove_member, name="team-remove"),
    path("teams/<int:pk>/removed/<int:member>/allow/", teams.allow_back, name="team-allow"),
    path("teams/<int:pk>/close/", teams.close, name="team-close"),
    path("teams/<int:pk>/name/", teams.give_name, name="team-name"),
    path("teams/<int:pk>/assignments/", courses.new_assignment, name="new-assignment"),
    path("teams/<int:pk>/gradebook.csv", courses.gradebook, name="gradebook"),
    path("assignments/<int:pk>/", courses.assignment_page, name="assignment"),
    path("assignments/<int:pk>/sit/", courses.sit, name="assignment-sit"),
    path("assignments/<int:pk>/start/", courses.start_race, name="race-start"),
    path("assignments/<int:pk>/board/", courses.board, name="race-board"),
    path("assignments/<int:pk>/delete/", courses.delete, name="assignment-delete"),
    path("accounts/delete/", own_data.deletion, name="delete-account"),
    path("manifest.webmanifest", web_app.manifest, name="manifest"),
    path("service-worker.js", web_app.service_worker, name="service-worker"),
    path("offline/", web_app.offline, name="offline"),
    path("i18n/<slug:language>.js", web_app.script_translations, name="script-translations"),
]
