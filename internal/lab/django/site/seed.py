"""Makes the database from what the lab made up."""

from itertools import cycle

from django.contrib.auth.models import Permission, User
from django.core.management import call_command

from crm.models import Customer
from portal.seed import add_records
from settings import lab_data


def create_staff(account: dict[str, str], is_superuser: bool) -> User:
    fields = {name: account[name] for name in ("username", "password", "email", "first_name", "last_name")}
    return User.objects.create_user(**fields, is_staff=True, is_superuser=is_superuser)


def fill_database() -> None:
    call_command("migrate", run_syncdb=True)
    data = lab_data()
    alice = create_staff(data["alice"], is_superuser=True)
    bob = create_staff(data["bob"], is_superuser=False)
    bob.user_permissions.set(Permission.objects.filter(codename__in=["view_customer", "change_customer"]))
    for owner, person in zip(cycle([alice, bob]), data["customers"]):
        Customer.objects.create(owner=owner, **person)
    add_records(alice, bob)
