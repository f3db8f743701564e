from django.urls import path

from gameserver.game import views, web_app

urlpatterns = [
    path("", views.home, name="home"),
    path("tutorial/", views.tutorial_page, name="tutorial"),
    path("guide/", views.guide, name="guide"),
    path("guide/<slug:kind>/<int:example>.jpg", views.guide_picture, name="guide-picture"),
    path("gate/", views.gate, name="gate"),
    path("play/", views.play, name="play"),
    path("manifest.webmanifest", web_app.manifest, name="manifest"),
    path("service-worker.js", web_app.service_worker, name="service-worker"),
    path("offline/", web_app.offline, name="offline"),
    path("i18n/<slug:language>.js", web_app.script_translations, name="script-translations"),
]
