from django.urls import path

from gameserver.operations import views

urlpatterns = [path("healthz", views.health, name="health")]
