from django.urls import path

from gameserver.operations import views

urlpatterns = [
    path("healthz", views.health, name="health"),
    path("readyz", views.readiness, name="readiness"),
    path("metrics", views.MetricsView.as_view(), name="metrics"),
]
