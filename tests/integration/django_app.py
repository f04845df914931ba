"""A Django REST framework API in one file. It prints its port, and serves until it is killed."""

import sys
from pathlib import Path

import django
from django.conf import settings

FOLDER = Path(sys.argv[1])
settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    MEDIA_ROOT=FOLDER,
    INSTALLED_APPS=["django.contrib.contenttypes", "rest_framework", "drf_spectacular"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "db"}},
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "UNAUTHENTICATED_USER": None,
        "PAGE_SIZE": 10,
    },
    SPECTACULAR_SETTINGS={"COMPONENT_SPLIT_REQUEST": True},
)
django.setup()


def routes():
    """Django's modules can be imported only once it is set up."""
    from django.db import connection, models
    from django.urls import path
    from drf_spectacular.views import SpectacularJSONAPIView
    from rest_framework import pagination, routers, serializers, viewsets

    class Note(models.Model):
        title = models.TextField()
        owner = models.TextField(null=True)
        price = models.DecimalField(max_digits=6, decimal_places=2, default=0)
        attachment = models.FileField(blank=True)

        class Meta:
            app_label, ordering = "notes", ["id"]

    class NoteSerializer(serializers.ModelSerializer):
        class Meta:
            model, fields = Note, "__all__"

    class ByCursor(pagination.CursorPagination):
        ordering = "id"

    with connection.schema_editor() as editor:
        editor.create_model(Note)
    Note.objects.bulk_create(Note(title=f"Note {number}", owner="ada") for number in range(45))
    router = routers.SimpleRouter()
    for name, style in {
        "pages": pagination.PageNumberPagination,
        "offsets": pagination.LimitOffsetPagination,
        "cursors": ByCursor,
    }.items():
        view = {"queryset": Note.objects.all(), "serializer_class": NoteSerializer}
        router.register(
            name, type(name, (viewsets.ModelViewSet,), {**view, "pagination_class": style}), name
        )
    return [*router.urls, path("schema", SpectacularJSONAPIView.as_view())]


urlpatterns = routes()

if __name__ == "__main__":
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application

    run(
        "127.0.0.1",
        0,
        get_wsgi_application(),
        threading=True,
        on_bind=lambda port: print(port, flush=True),
    )
