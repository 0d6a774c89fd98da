"""The customers' pages in the admin."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from crm.models import COLUMNS, Customer, customers_of


@admin.register(Customer)
class CustomerAdmin(admin.ModelAdmin):
    list_display = COLUMNS
    search_fields = ("last_name", "email")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Customer]:
        return customers_of(request.user)
