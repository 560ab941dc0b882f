"""What the answers of an OTLP receiver mean, as far as HTTP and gRPC agree."""

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse

from ..protocol import Rejected

TIMEOUT_SECONDS = 5.0
CHECK_TOKEN = ". Check headers_file or OTEL_EXPORTER_OTLP_HEADERS"


class TooLarge(Rejected):
    """The request was refused for its size, so smaller ones may be accepted."""


def check_partial(answer: bytes) -> None:
    """Raise `Rejected` if the answer says that some of the records were refused."""
    # The answers for logs and for spans have the same fields under other names.
    if refused := ExportLogsServiceResponse.FromString(answer).partial_success.rejected_log_records:
        raise Rejected(f"it refused {refused} of the records")
