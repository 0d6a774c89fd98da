"""The customers in the JSON API."""

from django.db.models import QuerySet
from rest_framework import serializers, viewsets

from crm.models import COLUMNS, Customer, customers_of


class CustomerSerializer(serializers.ModelSerializer):
    owner = serializers.ReadOnlyField(source="owner.username")

    class Meta:
        model = Customer
        fields = (*COLUMNS, "owner")


class CustomerViewSet(viewsets.ModelViewSet):
    serializer_class = CustomerSerializer

    def get_queryset(self) -> QuerySet[Customer]:
        return customers_of(self.request.user)

    def perform_create(self, serializer: CustomerSerializer) -> None:
        serializer.save(owner=self.request.user)
