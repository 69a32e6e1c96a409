import json
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

import smtfb
import town


@pytest.fixture(scope="session")
def millbrook(tmp_path_factory):
    """The `parser` and the `database` of a synthetic town."""
    for module in ("fastapi", "js_lib_leaflet", "uvicorn", "httpx", "osmium", "shapely"):
        pytest.importorskip(module, reason="needs the extras `web` and `osm`")
    folder = tmp_path_factory.mktemp("millbrook")
    (folder / "town.osm").write_bytes(town.extract())
    smtfb.import_database(folder / "town.osm", folder / "town.db")
    questions, parses = zip(*town.pairs(), strict=True)
    smtfb.train_parser(language="nlmaps", questions=questions, parses=parses, output=folder / "parser", jobs=1)
    return {"parser": folder / "parser", "database": folder / "town.db"}


@dataclass
class Site:
    url: str
    log: Path
    client: object

    def post(self, name, status=200, headers=None, **body):
        response = self.client.post(f"api/{name}", json=body, headers=headers)
        assert response.status_code == status, response.text
        return response.json()

    def ask(self, question, **others):
        return self.post("ask", question=question, **others)

    def entries(self):
        return [json.loads(line) for line in self.log.read_bytes().splitlines()]


@pytest.fixture
def serve(millbrook, tmp_path):
    """Starts a server on a thread, with the options given."""
    import httpx

    from smtfb.web.server import Server, create_app

    with ExitStack() as stack:

        def serve(**options):
            options = {**millbrook, "log": tmp_path / "log.jsonl", **options}
            server = stack.enter_context(Server(port=0))
            thread = threading.Thread(target=server.run, args=[create_app(**options)], daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            client = stack.enter_context(httpx.Client(base_url=server.url, timeout=60, trust_env=False, verify=False))
            client.get("api/site").raise_for_status()
            return Site(server.url, options["log"], client)

        yield serve


@pytest.fixture
def site(serve):
    return serve()
