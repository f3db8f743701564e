from django.urls import path

from gameserver.consensus import views

urlpatterns = [
    path("questions/<slug:slug>/", views.lobby, name="question"),
    path("questions/<slug:slug>/<int:label>/<int:number>.jpg", views.example, name="class-example"),
    path("gate/<slug:slug>/", views.gate_page, name="question-gate"),
    path("play/<slug:slug>/", views.play, name="question-play"),
]
