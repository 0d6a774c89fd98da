"""The portal's JSON API."""

from django.db.models import QuerySet
from rest_framework import serializers, viewsets
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from portal.flaws import planted
from portal.models import Record, records_of


class RecordSerializer(serializers.ModelSerializer):
    class Meta:
        model = Record
        fields = ("id", "owner", "title", "text", "amount", "created")


class RecordViewSet(viewsets.ReadOnlyModelViewSet):
    """Its base name is the kind of record."""

    serializer_class = RecordSerializer

    def get_queryset(self) -> QuerySet[Record]:
        if self.basename == "tickets" and self.detail and planted("api"):
            return Record.objects.filter(kind="tickets")
        return records_of(self.request.user, self.basename)


@api_view()
def me(request: Request) -> Response:
    return Response({"id": request.user.id, "username": request.user.username, "email": request.user.email})
