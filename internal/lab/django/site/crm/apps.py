"""Names the application in the admin."""

from django.apps import AppConfig


class CRMConfig(AppConfig):
    name = "crm"
    verbose_name = "Customer relations"
