"""The pages of single records. Each kind refuses a stranger in a way of its own."""

import csv
import gzip

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from crm.models import Customer
from portal.flaws import planted
from portal.models import Record, records_of


def page_of(request: HttpRequest, record: Record) -> HttpResponse:
    return render(request, "portal/record.html", {"title": record.title, "record": record})


def refusal(request: HttpRequest, status: int) -> HttpResponse:
    return render(request, "portal/refusal.html", {"title": "Something went wrong"}, status=status)


def invoice_for_download(request: HttpRequest, number: int, flaw: str) -> Record:
    record = get_object_or_404(Record, kind="invoices", id=number)
    if not record.is_for(request.user) and not planted(flaw):
        raise PermissionDenied
    return record


@login_required
def invoice(request: HttpRequest, number: int) -> HttpResponse:
    record = get_object_or_404(Record, kind="invoices", id=number)
    return page_of(request, record) if record.is_for(request.user) or planted("page") else refusal(request, 404)


@login_required
def invoice_as_csv(request: HttpRequest, number: int) -> HttpResponse:
    record = invoice_for_download(request, number, "csv")
    response = HttpResponse(content_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{number}.csv"'})
    csv.writer(response).writerows([("number", "title", "amount"), (number, record.title, record.amount)])
    return response


@login_required
def invoice_packed(request: HttpRequest, number: int) -> HttpResponse:
    record = invoice_for_download(request, number, "binary")
    packed = gzip.compress(f"{record.title}\n{record.text}\n{record.amount}\n".encode(), mtime=record.created.timestamp())
    disposition = f'attachment; filename="{number}.txt.gz"'
    return HttpResponse(packed, content_type="application/octet-stream", headers={"Content-Disposition": disposition})


@login_required
def contract(request: HttpRequest, number: int) -> HttpResponse:
    """A stranger is sent to the login. With the flaw, the page is rendered all the same."""
    record = get_object_or_404(Record, kind="contracts", id=number)
    if record.is_for(request.user):
        return page_of(request, record)
    response = redirect(settings.LOGIN_URL)
    if planted("redirect"):
        response.content = page_of(request, record).content
    return response


@login_required
def note(request: HttpRequest, number: int) -> HttpResponse:
    """A stranger gets an error page with 200 OK."""
    record = records_of(request.user, "notes").filter(id=number).first()
    return page_of(request, record) if record else refusal(request, 200)


@login_required
def note_preview(request: HttpRequest, number: int) -> HttpResponse:
    """A stranger gets an error in JSON with 200 OK."""
    record = records_of(request.user, "notes").filter(id=number).first()
    if not record:
        return JsonResponse({"ok": False, "id": number, "error": "This note is not available."})
    return JsonResponse({"ok": True, "id": number, "title": record.title, "text": record.text})


@login_required
def document(request: HttpRequest, number: int) -> HttpResponse:
    record = records_of(request.user, "documents").filter(id=number).first()
    return page_of(request, record) if record else refusal(request, 403)


@login_required
def delete_reminder(request: HttpRequest, number: int) -> HttpResponse:
    """This acts on a GET, as the links of careless applications do."""
    Record.objects.filter(kind="reminders", id=number, owner=request.user).delete()
    return redirect("/portal/reminders/")


def customer(request: HttpRequest, number: int) -> HttpResponse:
    person = get_object_or_404(Customer, id=number)
    if person.owner == request.user or planted("login"):
        return render(request, "portal/customer.html", {"title": str(person), "customer": person})
    return refusal(request, 403) if request.user.is_authenticated else redirect_to_login(request.path)
