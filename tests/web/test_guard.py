"""Every request goes to the test's own server. Other sites are only named, in headers."""

import json

import pytest

import smtfb

QUESTION = "How many hotels are there in Millbrook?"


def test_other_sites_cannot_post_feedback(site):
    body = {"id": site.ask(QUESTION)["id"], "helpful": True}
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
    ):
        site.post("feedback", 403, headers, **body)
    for headers in ({}, {"Content-Type": "text/plain"}, {"Content-Type": "application/x-www-form-urlencoded"}):
        assert site.client.post("api/feedback", content=json.dumps(body), headers=headers).status_code == 415
    preflight = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in site.client.options("api/feedback", headers=preflight).headers
    assert site.entries() == []
    site.post("feedback", 200, {"Origin": site.url.rstrip("/"), "Sec-Fetch-Site": "same-origin"}, **body)


def test_host_names(serve):
    site = serve(allow_host=["Maps.example"])
    statuses = {"localhost:1": 200, "[::1]:1": 200, "maps.example": 200, "other.example": 403, "a@localhost": 403}
    assert {host: site.client.get("", headers={"Host": host}).status_code for host in statuses} == statuses


def test_limits(site):
    assert "500 characters" in site.post("ask", 422, question="a" * 501)["error"]
    assert "too many words" in site.post("ask", 422, question="a " * 250)["error"]
    assert "empty" in site.post("ask", 422, question=" \n")["error"]
    site.post("ask", 422, question=QUESTION, area="a" * 201)
    site.post("ask", 422, question=QUESTION, parse="a(" * 900)
    site.post("ask", 422, question=QUESTION, location={"latitude": 91, "longitude": 0})
    site.post("answer", 422, id=site.ask(QUESTION)["id"], offset=-1)
    site.post("next", 404)
    headers = {"Content-Type": "application/json"}
    for content in (b" " * 40_000, (b" " * 1000 for _ in range(40))):
        assert site.client.post("api/ask", content=content, headers=headers).status_code == 413


def test_malformed_bodies_get_a_sentence(site):
    identifier = site.ask(QUESTION)["id"].encode()
    for name, content in [
        ("ask", b""),
        ("ask", b"{"),
        ("ask", b"\xff"),
        ("ask", b"[" * 30_000),
        ("ask", rb'{"question": "\ud800"}'),
        ("ask", rb'{"question": "a", "\ud800": 1}'),
        ("place", b'{"latitude": NaN, "longitude": 0}'),
        ("feedback", rb'{"id": "%s", "verdicts": {"\ud800": true}}' % identifier),
        ("feedback", rb"""{"id": "%s", "parse": "query(nwr(keyval('a','\ud800')),qtype(count))"}""" % identifier),
    ]:
        response = site.client.post(f"api/{name}", content=content, headers={"Content-Type": "application/json"})
        assert response.status_code in (400, 422)
        assert 0 < len(response.json()["error"]) < 200


def test_no_other_server_is_used_unless_tiles_are_given(serve):
    site = serve()
    policy = site.client.get("").headers["content-security-policy"]
    assert {source for rule in policy.split(";") for source in rule.split()[1:]} == {"'self'", "'none'", "data:"}
    assert "default-src 'none'" in policy
    assert [site.client.get(page).status_code for page in ("docs", "redoc", "api/openapi.json")] == [404, 404, 200]
    policy = serve(tiles="https://{s}.tiles.example/{z}/{x}/{y}.png").client.get("").headers["content-security-policy"]
    assert "img-src 'self' data: https://*.tiles.example;" in policy


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiles": "tiles.example"}, "--tiles takes"),
        ({"tiles": "https://tiles.example/{z}/{x}/{y}?key={key}"}, "--tiles takes"),
        ({"tiles": "https://tiles.example; script-src */{z}/{x}/{y}"}, "--tiles takes"),
        ({"allow_host": ["https://maps.example"]}, "--allow-host takes"),
        ({"questions": ["", " "]}, "holds no question"),
        ({"questions": ["a", "a" * 501]}, "line 2"),
    ],
)
def test_bad_options(serve, tmp_path, options, message):
    with pytest.raises(smtfb.InputError, match=message):
        serve(**options)
    assert not (tmp_path / "log.jsonl").exists()
