import strawberry


@strawberry.type(description="A name that some of your articles carry.")
class Tag:
    name: str
    article_count: int
