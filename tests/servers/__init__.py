"""Real search servers on loopback, for tests, benchmarks and development."""

from .api import Api
from .container import elasticsearch_container
from .distributions import UnavailableError
from .elasticsearch import ElasticsearchCluster, ElasticsearchNode
from .node import QUICK_START, Node
from .opensearch import OpenSearchNode
from .proxy import Answer, Proxy
from .security import Security, User

__all__ = [
    "QUICK_START",
    "Answer",
    "Api",
    "ElasticsearchCluster",
    "ElasticsearchNode",
    "Node",
    "OpenSearchNode",
    "Proxy",
    "Security",
    "UnavailableError",
    "User",
    "elasticsearch_container",
]
