"""The portal's pages at fixed addresses."""

import secrets

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from portal.flaws import planted
from portal.models import Record, records_of


@login_required
def home(request: HttpRequest) -> HttpResponse:
    records = Record.objects.filter(owner=request.user, kind__in=["invoices", "contracts", "notes"]).order_by("-id")
    return render(request, "portal/list.html", {"title": "Your latest records", "records": records})


@login_required
def listing(request: HttpRequest, kind: str) -> HttpResponse:
    records = records_of(request.user, kind).filter(title__icontains=request.GET.get("q", ""))
    return render(request, "portal/list.html", {"title": kind.capitalize(), "records": records})


@login_required
def customers(request: HttpRequest) -> HttpResponse:
    return render(request, "portal/customers.html", {"title": "Customers", "customers": request.user.customer_set.all()})


@login_required
def status(request: HttpRequest) -> HttpResponse:
    """No two answers are the same, and none holds anything of the user's."""
    return render(request, "portal/status.html", {"title": "System status", "reference": secrets.token_hex(16)})


@login_required
def revenue(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser and not planted("guard"):
        raise PermissionDenied
    totals = Record.objects.filter(amount__isnull=False).values("kind").annotate(total=Sum("amount")).order_by("kind")
    return render(request, "portal/revenue.html", {"title": "Revenue", "totals": totals})
