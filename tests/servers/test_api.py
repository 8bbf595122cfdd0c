from tests.servers import Api


def test_deleting_by_prefix_takes_closed_and_hidden_indices_and_spares_the_rest(cluster_url, namespace):
    api = Api(cluster_url)
    api.request("PUT", f"/{namespace}-a-hidden", {"settings": {"hidden": True}})
    api.request("PUT", f"/{namespace}-a-closed")
    api.request("POST", f"/{namespace}-a-closed/_close")
    api.request("PUT", f"/{namespace}-b")

    api.delete_indices(f"{namespace}-a")

    assert api.indices(namespace) == [f"{namespace}-b"]
