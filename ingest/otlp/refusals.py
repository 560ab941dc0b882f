"""Define why a request is refused, and the status that says so in HTTP and in gRPC."""

from enum import Enum

import google.rpc.code_pb2 as code
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

RETRY_SECONDS = 2


class Cause(Enum):
    """An HTTP status and a gRPC code. Exporters send again only after `RETRY_LATER`."""

    BAD_REQUEST = 400, code.INVALID_ARGUMENT
    NO_TOKEN = 401, code.UNAUTHENTICATED
    FORBIDDEN = 403, code.PERMISSION_DENIED
    NO_SUCH_PATH = 404, code.NOT_FOUND
    WRONG_METHOD = 405, code.UNIMPLEMENTED
    TOO_LARGE = 413, code.RESOURCE_EXHAUSTED
    UNSUPPORTED = 415, code.INVALID_ARGUMENT
    RETRY_LATER = 503, code.UNAVAILABLE

    def __init__(self, http_status: int, grpc_code: int) -> None:
        self.http_status, self.grpc_code = http_status, grpc_code


class Refusal(Exception):
    """The error for a request that is not accepted. Its message is sent to the client."""

    def __init__(self, cause: Cause, message: str) -> None:
        # A decoder's complaint can quote half a surrogate pair, which protobuf would not take.
        super().__init__(message.encode(errors="replace").decode())
        self.cause = cause

    def status(self) -> Status:
        status = Status(code=self.cause.grpc_code, message=str(self))
        if self.cause is Cause.RETRY_LATER:
            status.details.add().Pack(RetryInfo(retry_delay={"seconds": RETRY_SECONDS}))
        return status


def late_body(seconds: float) -> Refusal:
    return Refusal(
        Cause.RETRY_LATER, f"the whole body did not arrive in {seconds} s. Send it again."
    )
