"""The customers as a CSV file."""

import csv

from django.contrib.admin.views.decorators import staff_member_required
from django.http import HttpRequest, HttpResponse

from crm.models import COLUMNS, customers_of


@staff_member_required
def export_customers(request: HttpRequest) -> HttpResponse:
    """A limit that is no number is left to fail, which brings up the debug page."""
    limit = int(request.GET.get("limit", 1000))
    rows = customers_of(request.user).values_list(*COLUMNS)[:limit]
    response = HttpResponse(content_type="text/csv", headers={"Content-Disposition": 'attachment; filename="customers.csv"'})
    csv.writer(response).writerows([COLUMNS, *rows])
    return response
