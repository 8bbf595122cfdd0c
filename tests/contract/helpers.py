from tagrec_es import items, tags

TAG_METHODS = [None, *tags.METHODS]
ITEM_METHODS = [None, *items.METHODS]


def suggested(recommender, **asked):
    return [each.tag for each in recommender.suggest_tags(**asked)]


def recommended(recommender, user, **asked):
    return [each.item for each in recommender.recommend_items(user, **asked)]
