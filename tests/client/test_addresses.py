import pytest

from astragal_client.addresses import socket_url, split_link


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("localhost:8000", "ws://localhost:8000/ws"),
        (" HTTP://example.com/ \n", "ws://example.com/ws"),
        ("https://example.com/games/r/k3v9?from=chat#top", "wss://example.com/games/ws"),
        ("wss://example.com/ws/", "wss://example.com/ws"),
        ("[::1]:8000", "ws://[::1]:8000/ws"),
        ("ws", "ws://ws/ws"),
    ],
)
def test_any_form_of_an_address_gives_the_socket(address, url):
    assert socket_url(address) == url


@pytest.mark.parametrize(
    "address", ["", "ftp://example.com", "host:port", "host:99999", "a b", "a..b", "[::1"]
)
def test_what_is_no_address_is_refused(address):
    with pytest.raises(ValueError, match="not a server's address"):
        socket_url(address)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (" K3V9 ", (None, "k3v9")),
        ("example.com/r/K3V9/", ("http://example.com", "k3v9")),
        ("https://example.com/r/k3v9?a=/b#c", ("https://example.com", "k3v9")),
        ("http://example.com:81/api/rooms/k3v9/record?since=3", ("http://example.com:81", "k3v9")),
    ],
)
def test_a_room_is_an_id_or_a_link(text, parts):
    assert split_link(text) == parts


def test_a_link_to_no_room_is_refused():
    with pytest.raises(ValueError, match="/r/ID"):
        split_link("https://example.com/")
