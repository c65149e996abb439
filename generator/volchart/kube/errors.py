"""What can go wrong between volchart and an API server. Each error is one line."""

from volchart.errors import VolchartError


class KubeError(VolchartError):
    """`status` is the HTTP status, or 0 if the server gave none. `reason` is the server's own message."""

    def __init__(self, message: str, hint: str = "", *, status: int = 0, reason: str = "") -> None:
        super().__init__(" ".join(message.split()), hint)
        self.status = status
        self.reason = " ".join(reason.split()) or self.message


class UnreachableError(KubeError):
    pass


class UnauthorizedError(KubeError):
    pass


class ForbiddenError(KubeError):
    """RBAC denied the request. A refusal by a webhook or an admission policy is a plain KubeError."""


class NotFoundError(KubeError):
    pass


class ExpiredListError(KubeError):
    """The snapshot behind a paged list is gone. `resume` continues it from newer data."""

    resume = ""


class ConflictError(KubeError):
    """The object exists already, or changed since it was read."""
