from django.urls import path

from gameserver.game import views, web_app
from gameserver.game.hunt import views as hunt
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
    path("teams/", teams.teams, name="teams"),
    path("teams/join/<slug:code>/", teams.join, name="team-join"),
    path("teams/<int:pk>/", teams.team_page, name="team"),
    path("teams/<int:pk>/link/", teams.renew_link, name="team-link"),
    path("teams/<int:pk>/members/<int:member>/remove/", teams.remove_member, name="team-remove"),
    path("teams/<int:pk>/removed/<int:member>/allow/", teams.allow_back, name="team-allow"),
    path("teams/<int:pk>/close/", teams.close, name="team-close"),
    path("accounts/delete/", own_data.deletion, name="delete-account"),
    path("manifest.webmanifest", web_app.manifest, name="manifest"),
    path("service-worker.js", web_app.service_worker, name="service-worker"),
    path("offline/", web_app.offline, name="offline"),
    path("i18n/<slug:language>.js", web_app.script_translations, name="script-translations"),
]
