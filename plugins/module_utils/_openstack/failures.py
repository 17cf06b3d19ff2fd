"""Failed requests, each put into words with its cure."""

from __future__ import annotations

from email.utils import parsedate_to_datetime

from keystoneauth1 import exceptions as keystone_errors
from requests import ReadTimeout, Response

from .._model.errors import CloudError

_TRANSIENT_STATUSES = {429, *range(500, 600)} - {501, 505}  # those two say that asking again is no use
_GIVEN_UP_STATUSES = (502, 504)  # a proxy says 502 when uWSGI has killed a slow worker
_BAD_CREDENTIALS = "Check the user, password, project and domains, or the application credential."
NEEDS_ADMIN = "Use credentials that have the admin role."


class ApiError(CloudError):
    """A request failed. `status` is the API's HTTP status, or None if no reply came from it."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        *,
        transient: bool = False,
        retry_after: float = 0,
        too_slow: bool = False,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient
        self.retry_after = retry_after
        self.too_slow = too_slow  # we, or a proxy, gave up waiting for the answer


class NotOffered(CloudError):
    """The catalog has no such service."""


def from_response(operation: str, response: Response) -> ApiError:
    status = response.status_code
    if status in _TRANSIENT_STATUSES:
        cure = " Check the service's health, then run again."
    else:
        cure = {401: f" {_BAD_CREDENTIALS}", 403: f" {NEEDS_ADMIN}"}.get(status, "")
    message = f"Could not {operation}: HTTP {status}: {_explanation(response).rstrip('.')}.{cure}"
    transient, too_slow = status in _TRANSIENT_STATUSES, status in _GIVEN_UP_STATUSES
    return ApiError(message, status, transient=transient, retry_after=_retry_after(response), too_slow=too_slow)


def _retry_after(response: Response | None) -> float:
    """Seconds. The header holds either those or a date, which is by the server's clock."""
    headers = {} if response is None else response.headers
    try:
        if (value := headers["Retry-After"].strip()).isdecimal():
            return int(value)
        return (parsedate_to_datetime(value) - parsedate_to_datetime(headers["Date"])).total_seconds()
    except (KeyError, TypeError, ValueError):
        return 0


def from_exception(operation: str, error: Exception) -> ApiError:
    """Explain what keystoneauth raised: a failed log-in, or a request that got no reply."""
    text, start = str(error).rstrip("."), f"Could not {operation}"
    if isinstance(error, keystone_errors.Unauthorized):
        return ApiError(f"{start}: Keystone refused the credentials (HTTP 401). {_BAD_CREDENTIALS}", 401)
    if isinstance(error, keystone_errors.HttpError):
        # No status: Keystone's 404 during a token renewal must not pass for Nova's.
        transient = error.http_status in _TRANSIENT_STATUSES
        message = f"{start}: {text}. Check auth_url, the credentials and Keystone's health."
        return ApiError(message, transient=transient, retry_after=_retry_after(error.response))
    if isinstance(error, keystone_errors.SSLError | OSError) or "SSL exception" in text:
        return ApiError(f"{start}: TLS failed: {text}. Check ca_cert, client_cert, client_key and the URL's scheme.")
    if isinstance(error, keystone_errors.ConnectTimeout):
        message = f"{start}: {text}. Check that this machine can reach it, or raise api_timeout."
        return ApiError(message, too_slow=isinstance(error.__context__, ReadTimeout))
    if isinstance(error, keystone_errors.ConnectionError | keystone_errors.DiscoveryFailure):
        cure = "Check auth_url and interface, and that this machine can reach the API."
        return ApiError(f"{start}: the API is unreachable: {_without_internals(text)}. {cure}", transient=True)
    if isinstance(error, keystone_errors.CatalogException):
        return ApiError(f"{start}: {text}. Check region_name and interface, and that the credentials name a project.")
    return ApiError(f"{start}: {text}. Check the connection settings.")


def _without_internals(text: str) -> str:
    """Cut urllib3's nested reprs down to the system's reason."""
    summary, nested, detail = text.partition(": HTTP")
    reason = detail.rpartition("] ")[2].rstrip("\"')") if "[Errno" in detail else ""
    return f"{summary} ({reason})" if nested and reason else text


def _explanation(response: Response) -> str:
    """Nova answers {"badRequest": {"message": ...}}, and Placement {"errors": [{"detail": ...}]}."""
    try:
        (fault,) = response.json().values()
        return " ".join((fault[0]["detail"] if isinstance(fault, list) else fault["message"]).split())
    except (AttributeError, LookupError, TypeError, ValueError):
        return str(response.reason)
