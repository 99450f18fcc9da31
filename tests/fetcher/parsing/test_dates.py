from datetime import UTC, datetime

import pytest

from fetcher.parsing.fields.dates import parse_date


@pytest.mark.parametrize(
    "text",
    [
        "Tue, 17 Mar 2026 14:05:00 GMT",
        "Tue, 17 Mar 2026 19:35:00 +0530",
        "Fri, 17 Mar 2026 14:05:00 -0000",
        "Tue,17 Mar 26 10:05 EDT",
        "Tues, 17 MARCH 2026 15:05:00 CET",
        "17 Mar 2026 23:05:00 JST",
        "17 Mar 2026 16:05:00 +02:00 (IST)",
        "17 Mar 2026 15:05:00 (CET)",
        "17 Mar 2026 22:05:00 GMT+8",
        "17 Mar 2026 09:05:00 −0500",
        "17 Mar 2026 15:05:00 0100",
        "Wed, 18 Mar 2026 01:05:00 AEDT",
        "17-Mar-2026 14:05:00 UT",
        "Tue Mar 17 14:05:00 2026",
        "Tue Mar 17 07:05:00 PDT 2026",
        "Tue Mar 17 15:05:00 +0100 2026",
        "Tue Mar 17 2026 15:05:00 GMT+0100 (Central European Standard Time)",
        "March 17th, 2026 at 2:05 p.m.",
        "Tuesday, March 17, 2026 - 14:05",
        "March 17, 2026 10:05 AM ET",
        "Tue, 03/17/2026 - 14:05",
        "3/17/26 2:05:00 PM",
        "17/03/2026 14:05",
        "17.03.2026, 14:05 Uhr",
        "2026-03-17T14:05:00Z",
        "2026-03-17t14:05:00.000z",
        "2026-03-17T09:05-05",
        "2026-03-17T15:05:00+01:00Z",
        "2026-03-17 15:05:00 +0100",
        "2026-03-17 14:05:00 UTC",
        "2026/3/17 14:05:00",
        "20260317T140500Z",
        "20260317140500",
        "1773756300",
        "1773756300000",
        "Di, 17 Mär 2026 15:05:00 MEZ",
        "17. März 2026 14.05",
        "mar., 17 mars 2026 14h05",
        "martes, 17 de marzo de 2026 14:05",
        "di, 17 mrt 2026 14:05:00 +0000",
        "Вт, 17 марта 2026 г. 17:05:00 MSK",
        "2026年3月17日 14時05分",
        "2026. 3. 17. 오후 2:05",
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_date(text) == datetime(2026, 3, 17, 14, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-03-17", "2026-03-17T00:00"),
        ("Sept. 3, 2026", "2026-09-03T00:00"),
        ("mar, 7 abr 2026 10:00:00 +0000", "2026-04-07T10:00"),
        ("7 juil. 2026", "2026-07-07T00:00"),
        ("7 paź 2026", "2026-10-07T00:00"),
        ("7 Ağustos 2026", "2026-08-07T00:00"),
        ("March 7, 2026 9:00 AM PT", "2026-03-07T17:00"),
        ("01.02.2026", "2026-02-01T00:00"),
        ("1/2/2026 12:30 AM", "2026-01-02T00:30"),
        ("1 Feb 99 24:00:00 GMT", "1999-02-02T00:00"),
        ("Sun, 20 Jul 1969 20:17:00 GMT", "1969-07-20T20:17"),
    ],
)
def test_other_days(text, moment):
    assert parse_date(text) == datetime.fromisoformat(f"{moment}Z")


@pytest.mark.parametrize(
    "text",
    [
        *("", "yesterday", "3 days ago", "17 March", "14:05", "01/02/2026", "31 Feb 2026"),
        *("17 Mar 2026 25:61", "0000-00-00 00:00:00", "0001-01-01T00:00:00+01:00"),
        *("9999-12-31T23:59:59-12:00", "Tue, 30 Nov -0001 00:00:00 +0000"),
        *("Wed, 31 Dec 1969 19:00:00 -0500", "1970-01-01T00:00:00Z", "1" * 200),
    ],
)
def test_unreadable_ambiguous_and_placeholder_dates_are_none(text):
    assert parse_date(text) is None
