"""A small bookmarking site that keeps tagrec_es in step with its database. docs/guide/python.md explains it.

pip install django django-taggit gunicorn
export DJANGO_SECRET_KEY=$(openssl rand -hex 32)
python manage.py migrate
python manage.py createsuperuser
python manage.py drain_outbox &
gunicorn bookmarks.wsgi --workers 2
"""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "bookmarks.settings")
    execute_from_command_line()
