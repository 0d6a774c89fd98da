"""Makes the portal's records. The Go code knows them by their ids."""

from django.contrib.auth.models import User

from portal.models import Record


def add_records(alice: User, bob: User) -> None:
    for number, kind, owner, title, text, amount in [
        (101, "invoices", alice, "Audit of the harbour office", "Twelve days on site, and travel.", "14280.00"),
        (102, "invoices", alice, "Workshop for the night shift", "Two evenings, with handouts.", "1915.50"),
        (103, "invoices", bob, "Repair of the label printer", "A new print head, and one hour of work.", "342.10"),
        (104, "invoices", bob, "Cabling on the second floor", "Forty sockets, tested and labelled.", "5120.00"),
        (201, "contracts", alice, "Lease of the north warehouse", "Five years, with a break after three.", "86000.00"),
        (202, "contracts", bob, "Upkeep of the lifts", "Quarterly visits, and call-outs within a day.", "7400.00"),
        (301, "notes", alice, "Before the board meets", "Raise the merger last, after the figures.", None),
        (302, "notes", alice, "Candidates", "The second one asked better questions.", None),
        (303, "notes", bob, "Holiday plans", "Ask for the last two weeks of August.", None),
        (401, "tickets", alice, "My laptop will not wake", "It began after the update on Monday.", None),
        (402, "tickets", alice, "Access to the archive room", "My badge has stopped opening it.", None),
        (403, "tickets", bob, "The scanner skips pages", "Only with thin paper.", None),
        (501, "documents", alice, "Plan for the office move", "We pack on Friday and unpack on Monday.", None),
        (502, "documents", alice, "Seating in the new office", "Support gets the desks by the window.", None),
        (503, "documents", alice, "Budget for the move", "Keep this within the management.", "23000.00"),
        (601, "reminders", alice, "Renew the parking permit", "It runs out on the 30th.", None),
    ]:
        Record.objects.create(id=number, kind=kind, owner=owner, title=title, text=text, amount=amount)
    for shared in Record.objects.filter(id__in=[501, 502]):
        shared.readers.add(bob)
