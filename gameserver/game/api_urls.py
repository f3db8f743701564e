from django.urls import include, path

from gameserver.game import api

urlpatterns = [
    path("gate/", api.GateView.as_view()),
    path("frames/", api.FramesView.as_view()),
    path("frames/<uuid:key>/image/", api.FrameImageView.as_view()),
    path("frames/<uuid:key>/answer/", api.AnswerView.as_view()),
    path("frames/<uuid:key>/marks/", api.MarksView.as_view()),
    *(
        path("", include(f"gameserver.game.{subject}.api"))
        for subject in ("rewards", "practice", "lessons", "daily", "teams", "own_data")
    ),
]
