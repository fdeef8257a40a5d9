"""The `http` global: httpx's interface, with toolcrib making the requests."""

import base64
import codecs
import datetime
import functools
import json as jsonlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from crib_channel import Channel, encode


class HTTPError(Exception):
    """Any failure of a request."""


class RequestError(HTTPError):
    """No response came."""


class ConnectError(RequestError):
    """The host could not be reached, or may not be."""


class TimeoutException(RequestError):  # noqa: N818 (httpx's name)
    """The response did not come in time."""


class HTTPStatusError(HTTPError):
    """The response's status is not a success."""

    def __init__(self, response: "Response") -> None:
        super().__init__(f"{response.status_code} {response.reason_phrase} for url {response.url}")
        self.response = response


class Headers(Mapping[str, str]):
    """Response headers, whose names match in any case."""

    def __init__(self, fields: Mapping[str, list[str]]) -> None:
        self._fields = {name.lower(): values for name, values in fields.items()}

    def __getitem__(self, name: str) -> str:
        return ", ".join(self._fields[name.lower()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"Headers({dict(self)!r})"

    def get_list(self, name: str) -> list[str]:
        """Give each value of a repeated header."""
        return list(self._fields.get(name.lower(), ()))


class Response:
    """A response that has been read whole."""

    def __init__(self, answer: Mapping[str, Any], seconds: float) -> None:
        self.status_code: int = answer["status"]
        self.reason_phrase: str = answer["reason"]
        self.http_version: str = answer["version"]
        self.url: str = answer["url"]
        self.headers = Headers(answer["headers"])
        self.content = base64.b64decode(answer["body"] or "")
        self.elapsed = datetime.timedelta(seconds=seconds)
        family = self.status_code // 100
        self.is_success, self.is_redirect = family == 2, family == 3
        self.is_client_error, self.is_server_error = family == 4, family == 5
        self.is_error = family >= 4
        charset = re.search(r"charset=\"?([\w-]+)", self.headers.get("content-type", ""), re.I)
        try:
            self.encoding = codecs.lookup(charset[1] if charset else "utf-8").name
        except LookupError:
            self.encoding = "utf-8"

    def __repr__(self) -> str:
        return f"<Response [{self.status_code} {self.reason_phrase}]>"

    @property
    def text(self) -> str:
        """The body, decoded."""
        return self.content.decode(self.encoding, "replace")

    @property
    def cookies(self) -> dict[str, str]:
        """The cookies that the response sets."""
        lines = self.headers.get_list("set-cookie")
        pairs = (line.split(";")[0].partition("=") for line in lines)
        return {name.strip(): value.strip() for name, _, value in pairs}

    def json(self, **options: Any) -> Any:
        """Parse the body."""
        return jsonlib.loads(self.content, **options)

    def raise_for_status(self) -> "Response":
        """Raise HTTPStatusError unless the status is a success."""
        if not self.is_success:
            raise HTTPStatusError(self)
        return self


def _bytes(value: Any) -> bytes:
    return bytes(value) if isinstance(value, bytes | bytearray) else str(value).encode()


def _pairs(fields: Any) -> Iterable[tuple[Any, Any]]:
    return fields.items() if isinstance(fields, Mapping) else fields or ()


def _form_fields(fields: Any) -> Iterator[tuple[str, bytes]]:
    for name, values in _pairs(fields):
        for value in values if isinstance(values, list | tuple) else [values]:
            spelled = str(value).lower() if isinstance(value, bool) else value
            yield str(name), b"" if value is None else _bytes(spelled)


def _query(fields: Any) -> str:
    from urllib.parse import urlencode  # most tools never need it

    return fields if isinstance(fields, str) else urlencode(list(_form_fields(fields)))


def _multipart(data: Any, files: Any) -> tuple[bytes, str]:
    def quoted(text: str) -> str:
        return re.sub(r'["\r\n]', lambda found: f"%{ord(found[0]):02X}", text)

    boundary = os.urandom(16).hex()
    parts = [(f'name="{quoted(name)}"', value) for name, value in _form_fields(data)]
    for name, upload in _pairs(files):
        filename, content, *rest = upload if isinstance(upload, tuple) else ("upload", upload)
        head = f'name="{quoted(name)}"'
        if filename is not None:
            head += f'; filename="{quoted(filename)}"'
        head += f"\r\nContent-Type: {quoted(rest[0]) if rest else 'application/octet-stream'}"
        parts.append((head, _bytes(content.read() if hasattr(content, "read") else content)))
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode() + value + b"\r\n"
        for head, value in parts
    )
    return body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}"


def _body(content: Any, data: Any, files: Any, json: Any) -> tuple[bytes, str]:
    """Give a request's body and, where that follows from it, its type."""
    if content is not None:
        return _bytes(content), ""
    if files:
        return _multipart(data, files)
    if isinstance(data, str | bytes):
        return _bytes(data), ""
    if data:
        return _query(data).encode(), "application/x-www-form-urlencoded"
    return (b"", "") if json is None else (encode(json), "application/json")


class Client:
    """Sends requests to the hosts that the tool's server was granted."""

    HTTPError, HTTPStatusError, RequestError = HTTPError, HTTPStatusError, RequestError
    ConnectError, TimeoutException = ConnectError, TimeoutException

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def request(
        self,
        method: str,
        url: str,
        *,
        params: Any = None,
        headers: Any = None,
        cookies: Any = None,
        content: Any = None,
        data: Any = None,
        files: Any = None,
        json: Any = None,
        auth: tuple[str, str] | None = None,
        timeout: float | None = None,
        follow_redirects: bool = False,
    ) -> Response:
        """Send a request, and read its whole response."""
        body, content_type = _body(content, data, files, json)
        fields = {"content-type": content_type} if content_type else {}
        fields |= {str(name).lower(): _bytes(value).decode() for name, value in _pairs(headers)}
        if cookies:
            fields["cookie"] = "; ".join(f"{name}={value}" for name, value in _pairs(cookies))
        if auth:
            login = base64.b64encode(b":".join(map(_bytes, auth)))
            fields["authorization"] = f"Basic {login.decode()}"
        request = {
            "method": method.upper(),
            "url": str(url),
            "query": _query(params) if params else "",
            "headers": fields,
            "body": body,
            "timeout": float(timeout or 0),
            "follow_redirects": bool(follow_redirects),
        }
        started = time.monotonic()
        answer = await self._channel.ask("http", request)
        if "error" in answer:
            kinds = {"timeout": TimeoutException, "invalid": RequestError}
            raise kinds.get(answer["code"], ConnectError)(answer["error"])
        return Response(answer["value"], time.monotonic() - started)

    get = functools.partialmethod(request, "GET")
    post = functools.partialmethod(request, "POST")
    put = functools.partialmethod(request, "PUT")
    patch = functools.partialmethod(request, "PATCH")
    delete = functools.partialmethod(request, "DELETE")
    head = functools.partialmethod(request, "HEAD")
    options = functools.partialmethod(request, "OPTIONS")
