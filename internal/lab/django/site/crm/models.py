"""The customer records."""

import uuid

from django.contrib.auth.models import User
from django.db import models

COLUMNS = (
    "id", "first_name", "last_name", "email", "phone", "address",
    "card_number", "iban", "national_id", "date_of_birth", "plan", "reference",
)


class Customer(models.Model):
    owner = models.ForeignKey(User, on_delete=models.CASCADE)
    first_name = models.CharField(max_length=50)
    last_name = models.CharField(max_length=50)
    email = models.EmailField()
    phone = models.CharField(max_length=30)
    address = models.CharField(max_length=200)
    card_number = models.CharField(max_length=19)
    iban = models.CharField("IBAN", max_length=34)
    national_id = models.CharField(max_length=20)
    date_of_birth = models.DateField()
    plan = models.CharField(max_length=30, default="Starter monthly")
    reference = models.UUIDField(default=uuid.uuid4, editable=False)

    def __str__(self) -> str:
        return f"{self.first_name} {self.last_name}"


def customers_of(user: User) -> models.QuerySet[Customer]:
    """The records that a user may see: a superuser sees all, and others their own."""
    customers = Customer.objects.order_by("id")
    return customers if user.is_superuser else customers.filter(owner=user)
