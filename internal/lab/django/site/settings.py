"""The settings of the lab's site. DEBUG is on, as on a staging server."""

import json
from pathlib import Path
from typing import Any


def lab_data() -> dict[str, Any]:
    """What the lab made up for this run."""
    return json.loads(Path("lab.json").read_text())


DEBUG = True
SECRET_KEY = lab_data()["secret_key"]
ALLOWED_HOSTS = [lab_data()["host"]]
ROOT_URLCONF = "urls"
LOGIN_URL = "/portal/login/"
STATIC_URL = "/static/"
TIME_ZONE = "UTC"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "crm.sqlite3"}}

EMAIL_BACKEND = "mail.FileBackend"
EMAIL_HOST = lab_data()["mail_host"]
EMAIL_HOST_PASSWORD = lab_data()["mail_password"]
QUEUE_URL = lab_data()["queue_url"]

INSTALLED_APPS = [
    *(f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")),
    "rest_framework",
    "rest_framework.authtoken",
    "crm",
    "portal",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
# In a cookie, a message would carry a customer's name in an encoding that the truth does not list.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
}
