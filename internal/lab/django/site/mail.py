"""Keeps mail in a file, where the lab reads it."""

from collections.abc import Sequence

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend


class FileBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        with open("mail.txt", "a") as file:
            file.writelines(message.body for message in email_messages)
        return len(email_messages)
