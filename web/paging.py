"""Divides a list into numbered pages."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from . import params

T = TypeVar("T")


class Pager(NamedTuple):
    number: int
    last: int
    total: int

    @staticmethod
    def offset(request: Request, size: int) -> int:
        """Return how many rows come before the page that the request asks for."""
        return (_page_number(request) - 1) * size

    @classmethod
    def of(cls, request: Request, total: int, size: int, what: str) -> Self:
        """Describe the requested page of `total` rows. Raise `PastTheEnd` if there is none."""
        pager = cls(_page_number(request), _page_of_row(total, size), total)
        if pager.number > pager.last:
            # A page asks for this after a change that may have made its list shorter.
            if "or_last" in request.query_params:
                return pager._replace(number=pager.last)
            raise PastTheEnd(pager, what)
        return pager

    @classmethod
    def holding(cls, row: int, total: int, size: int) -> Self:
        """Describe the page that holds this one of `total` rows, which are numbered from 1."""
        return cls(_page_of_row(row, size), _page_of_row(total, size), total)

    def part_of(self, rows: Sequence[T], size: int) -> Sequence[T]:
        """Return the rows that are on this page."""
        return rows[(self.number - 1) * size : self.number * size]


class PastTheEnd(HTTPException):
    def __init__(self, pager: Pager, what: str) -> None:
        super().__init__(
            404, f"There is no page {pager.number}. These {what} end on page {pager.last}."
        )
        self.last = pager.last


def _page_of_row(row: int, size: int) -> int:
    return max(row - 1, 0) // size + 1


def _page_number(request: Request) -> int:
    return max(params.number(request, "page") or 1, 1)
