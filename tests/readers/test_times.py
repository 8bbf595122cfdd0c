from datetime import UTC, datetime

import pytest

from tagrec_es import InputError
from tests.readers.helpers import NOON, one, posts, read


def table(*times):
    return "url,date\n" + "".join(f'http://{number}.example,"{time}"\n' for number, time in enumerate(times))


@pytest.mark.parametrize(
    "spelling",
    [
        "1600000000", "1600000000.0", "1600000000000", "1600000000000000", "1600000000000000000", "1.6E+09",
        "1,600,000,000", "13244473600000000", "44087.51851852", "44087,51851852", "20200913122640",
        "2020-09-13T12:26:40Z", "2020-09-13 14:26:40+02", "2020-09-13 12:26:40 UTC", "2020/9/13 12:26:40",
        "2020-09-13 14:26:40 +0200", "13/09/2020 12:26:40", "9/13/20 12:26:40 PM", "13.09.2020, 12:26:40",
        "Sun, 13 Sep 2020 12:26:40 GMT", "September 13, 2020 at 8:26:40 AM EDT", "13-Sep-20 12:26:40",
        "Sun Sep 13 2020 14:26:40 GMT+0200 (Central European Summer Time)", "2020年9月13日 12:26:40",
        "13/Sep/2020:14:26:40 +0200", "Sonntag, 13. September 2020 um 12:26:40 Uhr",
    ],
)  # fmt: skip
def test_every_spelling_of_a_moment_gives_that_moment(spelling):
    assert one(table(spelling)).time == NOON


@pytest.mark.parametrize(
    "names",
    [
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "Jän. Feb. Mrz. Apr. Mai Jun. Jul. Aug. Sept. Okt. Nov. Dez.",
        "januari februari maart april mei juni juli augustus september oktober november december",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    ],
)
def test_a_month_may_be_named_in_another_language(names):
    got = posts(table(*(f"3. {name} 2020" for name in names.split())))
    assert [post.time for post in got] == [datetime(2020, month, 3, tzinfo=UTC) for month in range(1, 13)]


@pytest.mark.parametrize("spelling", ["", " ", "0", "NULL", "n/a", "0000-00-00 00:00:00"])
def test_an_unknown_time_stays_unknown(spelling):
    assert one(table(spelling)).time is None


@pytest.mark.parametrize(
    "spelling",
    ["soon", "2019", "March 2020", "12:30", "31/31/2020", "2020-13-01", "1e400", "1 May 2020 9:00 XYZ"],
)
def test_nothing_is_made_up_for_part_of_a_date(spelling):
    got, reading = read(table("2020-01-01", spelling))
    assert (got[1].time, reading.rejected) == (None, [])
    assert list(map(str, reading.warnings)) == [
        f"<stream>, line 3: the time {spelling!r} is not a date; the post is kept, undated"
    ]


@pytest.mark.parametrize("dates", [["01/02/2024"], ["13/02/2024", "02/13/2024", "01/02/2024"]])
def test_an_open_order_names_the_option(dates):
    with pytest.raises(
        InputError, match=r"line \d: the date '01/02/2024' could be day-first .* --date-order"
    ):
        read(table(*dates))


@pytest.mark.parametrize(("order", "month"), [("day-first", 2), ("month-first", 1)])
def test_the_option_settles_the_date_order(order, month):
    assert one(table("01/02/2024"), date_order=order).time == datetime(2024, month, 3 - month, tzinfo=UTC)


@pytest.mark.parametrize(("later", "month"), [("25/12/2024", 2), ("12/25/2024", 1)])
def test_a_later_row_settles_the_date_order(later, month):
    assert [post.time.month for post in posts(table("01/02/2024", "03/03/2024", later))] == [month, 3, 12]


def test_a_date_against_the_given_order_is_reported():
    _, reading = read(table("01/02/2024", "12/25/2024"), date_order="day-first")
    assert "'12/25/2024' is not a date read day-first" in reading.warnings[0].reason
