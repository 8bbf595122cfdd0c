from django.conf import settings
from django.db import migrations, models
from taggit.managers import TaggableManager


class Migration(migrations.Migration):
    initial = True
    dependencies = (("taggit", "0001_initial"), migrations.swappable_dependency(settings.AUTH_USER_MODEL))
    operations = (
        migrations.CreateModel(
            "Bookmark",
            [
                ("id", models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)),
                ("user", models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)),
                ("url", models.URLField(max_length=2000)),
                ("title", models.CharField(max_length=500, blank=True)),
                ("private", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("tags", TaggableManager(blank=True, through="taggit.TaggedItem", to="taggit.Tag")),
            ],
        ),
        migrations.CreateModel(
            "Outbox",
            [
                ("id", models.BigAutoField("ID", auto_created=True, primary_key=True, serialize=False)),
                ("user_id", models.BigIntegerField(db_index=True)),
            ],
        ),
    )
