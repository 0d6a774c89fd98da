"""The portal's records. Each belongs to one user, and a superuser has no more right to it than anyone else."""

from django.contrib.auth.models import User
from django.db import models


class Record(models.Model):
    kind = models.CharField(max_length=20)
    owner = models.ForeignKey(User, on_delete=models.CASCADE)
    readers = models.ManyToManyField(User, related_name="+")
    title = models.CharField(max_length=100)
    text = models.TextField()
    amount = models.DecimalField(max_digits=9, decimal_places=2, null=True)
    created = models.DateTimeField(auto_now_add=True)

    def is_for(self, user: User) -> bool:
        return self.owner == user or self.readers.contains(user)


def records_of(user: User, kind: str) -> models.QuerySet[Record]:
    """The records of one kind that a user owns, or that are shared with them."""
    return Record.objects.filter(models.Q(owner=user) | models.Q(readers=user), kind=kind).distinct().order_by("id")
