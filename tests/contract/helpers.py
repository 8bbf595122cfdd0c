from tagrec_es import items, tags

TAG_METHODS = [None, *tags.METHODS]
ITEM_METHODS = [None, *items.METHODS]


def suggested(recommender, **asked):
    return [suggestion.tag for suggestion in recommender.suggest_tags(**asked)]


def recommended(recommender, user, **asked):
    return [recommendation.item for recommendation in recommender.recommend_items(user, **asked)]
