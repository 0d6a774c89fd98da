"""The site's routes."""

from django.contrib import admin
from django.urls import include, path
from rest_framework.authtoken.views import obtain_auth_token
from rest_framework.routers import DefaultRouter

from crm.api import CustomerViewSet
from crm.export import export_customers

router = DefaultRouter()
router.register("customers", CustomerViewSet, basename="customer")

urlpatterns = [
    path("admin/", admin.site.urls),
    path("accounts/", include("django.contrib.auth.urls")),
    path("api/token/", obtain_auth_token),
    path("api/", include(router.urls)),
    path("customers.csv", export_customers),
    path("portal/", include("portal.urls")),
]
