"""Creates objects with the least work on the client's side, which would slow a set-up and flatter a ratio."""

import http.client
import json
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

THREADS = 4


@contextmanager
def creator(cluster):
    """A function that creates an object in the namespace `default`, over one connection."""
    headers = {"Authorization": f"Bearer {cluster.token}", "Content-Type": "application/json"}
    trust = ssl.create_default_context(cafile=cluster.ca_file)
    paths = {}

    def create(manifest):
        if (kind := manifest["kind"]) not in paths:
            paths[kind] = cluster.resource(kind).path("default")
        connection.request("POST", paths[kind], json.dumps(manifest).encode(), headers)
        answer = connection.getresponse()
        text = answer.read()
        assert answer.status == http.HTTPStatus.CREATED, text

    with closing(http.client.HTTPSConnection("127.0.0.1", cluster.port, context=trust)) as connection:
        connection.connect()
        yield create


def create_all(cluster, manifests):
    def create_share(start):
        with creator(cluster) as create:
            for each in manifests[start::THREADS]:
                create(each)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(create_share, range(THREADS)))
