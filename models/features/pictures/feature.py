from models.base.records import Few
from models.feature import ArticleField, Feature
from models.features.pictures import archive, kept_pictures, tables

PICTURES = Feature(
    tables=[tables.kept_pictures, tables.pictures],
    on_star=kept_pictures.keep_for_stars,
    on_page=kept_pictures.keep_for_pages,
    purge=kept_pictures.purge_unstarred,
    article_field=ArticleField(
        "pictures", Few[archive.KeptPicture], archive.export, archive.restore, kept_pictures.LOCK
    ),
    left_out={"kept_pictures.size": "It follows from the picture."},
)
