from django.contrib.auth.views import LoginView
from django.urls import path

from bookmarks import views

urlpatterns = [
    path("", views.edit),
    path("<int:pk>/", views.edit),
    path("<int:pk>/delete/", views.delete),
    path("hide-all/", views.hide_all),
    path("suggest/", views.suggest),
    path("accounts/login/", LoginView.as_view(template_name="login.html")),
]
