"""The HTTP service, which needs the extra `serve`.

A request passes through `gate`, which checks its token and bounds its body. `sites` keeps its namespace open,
and `service` runs the call in one of the `pools`. `calls` derives each route from a method of `Recommender`,
and `openapi` describes it. `processes` listens on the port and keeps the workers running.
"""
