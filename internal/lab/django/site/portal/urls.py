"""The portal's routes."""

from collections.abc import Callable

from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path, re_path
from django.views.generic import TemplateView
from rest_framework.routers import SimpleRouter

from portal import api, pages, records

router = SimpleRouter()
for kind in ("tickets", "invoices", "documents", "reminders"):
    router.register(kind, api.RecordViewSet, basename=kind)


def template(name: str) -> Callable:
    return TemplateView.as_view(template_name=f"portal/{name}.html", extra_context={"title": name.capitalize()})


class LogoutByLink(LogoutView):
    http_method_names = ("get",)
    next_page = "/portal/login/"
    get = LogoutView.post


urlpatterns = [
    path("", pages.home),
    path("login/", LoginView.as_view(template_name="portal/login.html", next_page="/portal/", extra_context={"title": "Log in"})),
    path("logout/", LogoutByLink.as_view()),
    path("pricing/", template("pricing")),
    path("help/", login_required(template("help"))),
    path("profile/", login_required(template("profile"))),
    path("profile/notifications/", login_required(template("notifications"))),
    path("status/", pages.status),
    path("reports/revenue/", pages.revenue),
    path("customers/", pages.customers),
    path("customers/<int:number>/", records.customer),
    re_path(r"^(?P<kind>invoices|contracts|notes|documents|reminders)/$", pages.listing),
    path("invoices/<int:number>/", records.invoice),
    path("invoices/<int:number>/lines.csv", records.invoice_as_csv),
    path("invoices/<int:number>/download/", records.invoice_packed),
    path("contracts/<int:number>/", records.contract),
    path("notes/<int:number>/", records.note),
    path("notes/<int:number>/preview/", records.note_preview),
    path("documents/<int:number>/", records.document),
    path("reminders/<int:number>/delete/", records.delete_reminder),
    path("api/me/", api.me),
    path("api/", include(router.urls)),
]
