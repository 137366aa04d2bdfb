"""A table, however it was saved, gives the same rows or a message that names the cause."""

import re

import numpy as np
import pandas as pd
import pytest

from neuroevo import InputError
from neuroevo.scenarios.dataset.cells import amount_of, seconds_of
from tests.scenarios.dataset.sheets import account, dataset, said, sales, values, written

SALES = sales()
CLEAN = written(SALES)
HEADER, *LINES = CLEAN.splitlines()


def spelt(column, spell, **options):
    return written(SALES.assign(**{column: SALES[column].map(spell)}), **options)


def continental(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def dated(pattern):
    return spelt("day", lambda day: day.strftime(pattern))


def with_cell(column, text, rows=(7,)):
    frame = SALES.astype({column: str})
    frame.loc[list(rows), column] = text
    return written(frame)


def refused(text, message, **params):
    with pytest.raises(InputError, match=re.escape(message)):
        dataset(text, **params)


SAME = {
    "dollars": spelt("amount", lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}"),
    "accountants": spelt("amount", lambda x: f"$ ({-x:,.2f})" if x < 0 else f" $ {x:,.2f} "),
    "brackets": spelt("amount", lambda x: f"({-x:.2f})" if x < 0 else f"{x:.2f}"),
    "percent": spelt("amount", "{}%".format),
    "kilograms": spelt("amount", "{} kg".format),
    "francs": spelt("amount", lambda x: f"CHF {x:,}".replace(",", "'")),
    "trailing minus": spelt("amount", lambda x: f"{-x}-" if x < 0 else x),
    "typographic minus": spelt("amount", lambda x: str(x).replace("-", "\u2212")),
    "thousands commas": spelt("amount", "{:,}".format),
    "whole thousands": spelt("units", "{:,}".format),
    "thousands spaces": spelt("units", lambda x: f"{x:,}".replace(",", "\u202f")),
    "euros": spelt("amount", lambda x: f"{continental(x)} \u20ac", sep=";"),
    "points where others have decimal commas": spelt("units", continental, sep=";", decimal=","),
    "dotted dates": dated("%d.%m.%Y"),
    "American dates": spelt("day", lambda day: f"{day.month}/{day.day}/{day:%y}"),
    "year first": dated("%Y/%m/%d"),
    "month names": dated("%A, %B %d, %Y"),
    "spreadsheet months": dated("%d-%b-%y"),
    "compact dates": dated("%Y%m%d"),
    "compact times": dated("%Y%m%d%H%M"),
    "dotted times": dated("%d.%m.%Y %H.%M"),
    "midnights": dated("%m/%d/%Y 12:00 AM"),
    "serial dates": spelt("day", lambda day: (day - pd.Timestamp("1899-12-30")).days),
    "a title": "Sales, by day\n\n" + CLEAN,
    "the target as a title": "Churn,,,,\nTarget,churn\n" + CLEAN,
    "comments": "# exported\n# by day, in USD\n" + CLEAN.replace(LINES[9], "# checked\n" + LINES[9]),
    "sep=": "sep=;\n" + written(SALES, sep=";"),
    "units": "\n".join([HEADER, ",USD,pieces,,", *LINES]),
    "a total": CLEAN + f"Total,{SALES.amount.sum():.2f},,,no\n,,,,\nSource: the ledger,,,,\n",
    "a total in another language": CLEAN + f"Yhteens\u00e4,{SALES.amount.sum():.2f},{SALES.units.sum()},,no\n",
    "a subtotal": CLEAN.replace(LINES[9], "January Total,5.5,1,,no\n" + LINES[9]),
    "two files joined": "\n".join([HEADER, *LINES[:30], HEADER, *LINES[30:]]),
    "a code fence": f"```csv\n{CLEAN}```\n",
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": written(SALES, sep="\t"),
    "spaces": written(SALES, sep=" "),
    "bars": written(SALES, sep="|"),
    "row numbers": SALES.to_csv(),
    "identifiers": written(SALES.assign(order_id=range(700, 760))),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n", 5),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "case and accents": CLEAN.replace("churn", "CHURN ").replace("\u00fc", "u\u0308", 5).replace("Oslo", "OSLO", 3),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_table_as_people_save_it_gives_the_very_same_rows(text):
    assert dataset(text).rows.digest == dataset(CLEAN).rows.digest


def test_the_clean_table_is_read_as_what_it_holds():
    scenario = dataset(CLEAN)
    assert [kind for kind, _ in account(scenario).values()] == [
        "date",
        "number",
        "number",
        "category",
        "class to predict",
    ]
    assert values(scenario, "amount") == pytest.approx(SALES.amount)
    assert values(scenario, "day") == pytest.approx([day.timestamp() for day in SALES.day], abs=0.01)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$1,234.50", 1234.5),
        ("12.5%", 12.5),
        ("12 345", 12345),
        ("5208.99 kg", 5208.99),
        ("(300.00)", -300),
        ("5.208,99", 5208.99),
        ("\u20b912,34,567", 1234567),
        ("R$ -3,5", -3.5),
        ("$1.2M", 1.2e6),
        ("12k", 12_000),
        ("5 m", 5),
        ("41 m\u00b2", 41),
        ("-3.5\u00b0C", -3.5),
        ("250,- \u20ac", 250),
        ("1,5E-3", 0.0015),
        *((word, None) for word in ("A12", "3+", "1-2", "1.2.3", "12,34,5", "5 ft 3", "<5", "--5", "1_000", "12:30")),
    ],
)
def test_an_amount(text, number):
    amount = amount_of(text)
    assert (amount and amount.value_preferring(".")) == number


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2024-01-03T17:05:09+02:00", "2024-01-03 17:05:09"),
        ("2024-01-03 17:05:09 UTC", "2024-01-03 17:05:09"),
        ("03.01.2024 17:05", "2024-01-03 17:05"),
        ("Wed, 3rd of January 2024 at 5:05 pm", "2024-01-03 17:05"),
        ("Sept 3, 2024 12 AM", "2024-09-03"),
        ("2024\u5e741\u67083\u65e5", "2024-01-03"),
        ("Mar-24", "2024-03-01"),
        ("2024-Q3", "2024-07-01"),
        *((word, None) for word in ("31.02.2024", "Mar 24", "1234-5", "v2")),
    ],
)
def test_a_date(text, moment):
    assert seconds_of(text, "day-first") == (moment and pd.Timestamp(moment).timestamp())


@pytest.mark.parametrize("gap", ["-", "None", "#DIV/0!", "#WERT!", "n.a.", "\u2014", "not measured"])
def test_many_gaps_among_numbers_are_missing_values(gap):
    found = values(dataset(with_cell("amount", gap, range(0, 60, 3))), "amount")
    assert found == pytest.approx(SALES.amount.mask(SALES.index % 3 == 0), nan_ok=True)


@pytest.mark.parametrize("missing", [[-200], {"Amount": -200}])
def test_a_code_for_missing_is_pointed_out_and_can_be_named(missing):
    text = written(SALES.assign(amount=(SALES.amount.abs() / 10).mask(SALES.index % 6 == 0, -200)))
    assert "-200 lies far from the rest" in said(dataset(text))
    assert np.isnan(values(dataset(text, missing=missing), "amount")).sum() == 10


def test_a_class_called_na_is_kept_unless_it_is_named_as_missing():
    text = CLEAN.replace(",yes", ",NA").replace(",no", ",None", 9)
    assert dataset(text).rows.columns.classes == ["NA", "no", "None"]
    assert dataset(text, missing="NA").rows.columns.classes == ["no", "None"]


def test_a_category_called_na_keeps_an_input():
    assert "city is missing" in dataset(CLEAN.replace("Oslo", "NA")).observations


def test_day_and_month_that_cannot_be_told_apart_need_a_word_or_another_column():
    early = SALES.assign(day=SALES.day.map(lambda day: day.replace(day=day.day % 12 + 1)))
    text = written(early, date_format="%d.%m.%Y")
    refused(text, "does not tell the day from the month, nor does any other cell. Set `columns: {day: day-first}`")
    expected = values(dataset(written(early)), "day")
    for way in ("day-first", "%d.%m.%Y"):
        assert values(dataset(text, columns={"Day": way}), "day").tolist() == expected.tolist()
    assert values(dataset(text, columns={"day": "month-first"}), "day").tolist() != expected.tolist()
    with_proof = written(early.assign(paid=SALES.day), date_format="%d.%m.%Y")
    assert values(dataset(with_proof), "day").tolist() == expected.tolist()


def test_a_word_that_recurs_among_dates_is_a_missing_value():
    scenario = dataset(with_cell("day", "TBD", range(0, 60, 3)))
    assert np.isnan(values(scenario, "day")).sum() == 20
    assert "'tbd' counts as missing" in said(scenario)


def test_a_short_year_that_may_come_first_needs_a_word():
    refused(dated("%y-%m-%d"), "`columns: {day: year-first}`")
    assert dataset(dated("%y-%m-%d"), columns={"day": "year-first"}).rows.digest == dataset(CLEAN).rows.digest


def test_a_point_that_could_part_thousands_needs_decimal():
    text = written(SALES.drop(columns="amount").assign(units=SALES.units.map(continental)), sep=";")
    refused(text, "may have a decimal mark or a thousands separator. Set `decimal")
    assert values(dataset(text, decimal=","), "units") == pytest.approx(SALES.units)
    assert values(dataset(text, decimal="."), "units").max() < 1000


def test_timestamps_and_times_of_day_get_their_cycles():
    hours = pd.date_range("2024-01-01", periods=600, freq="h")
    scenario = dataset(written(pd.DataFrame({"at": hours, "clock": hours.strftime("%I:%M %p"), "churn": hours.hour})))
    inputs = dict(zip(scenario.observations, scenario.rows.inputs.T, strict=True))
    assert inputs["at day sin 1"] == pytest.approx(np.sin(2 * np.pi * hours.hour / 24).to_numpy(), abs=1e-9)
    assert inputs["clock day cos 2"] == pytest.approx(np.cos(4 * np.pi * hours.hour / 24).to_numpy(), abs=1e-9)
    assert inputs["at Sat"].tolist() == (hours.day_name() == "Saturday").tolist()
    assert "at year sin 1" not in inputs


def test_a_file_without_a_header_gets_a_message_and_a_setting():
    text = written(SALES, header=False)
    for name in ("churn", "yes", 5):
        refused(text, "set `header: false`", predict=name)
    assert dataset(text, predict=5, header=False).rows.digest == dataset(CLEAN).rows.digest
    numbers = written(SALES[["amount", "units"]].assign(label=SALES.index % 2), header=False)
    refused(numbers, "looks like data", predict=0)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_gets_a_message_and_a_setting(encoding):
    refused(CLEAN.encode(encoding), "is not UTF-8 text. Save it as CSV UTF-8, or give its `encoding`")
    assert dataset(CLEAN.encode(encoding), encoding=encoding).rows.digest == dataset(CLEAN).rows.digest


def test_columns_overrules_the_reading():
    text = written(SALES.assign(zip=SALES.units % 3 + 1000, id=range(60)))
    read = account(dataset(text, columns={"zip": "Category", "id": "number", "day": "unused"}))
    assert [read[name][0] for name in ("zip", "id", "day")] == ["category", "number", "unused"]


def test_a_column_that_is_not_understood_is_named_with_the_reason():
    scenario = dataset(spelt("amount", lambda x: f"{x // 12:.0f} ft {x % 12:.1f} in"))
    assert account(scenario)["amount"][0] == "unused"
    assert "Column 'amount' is unused: nearly all its values differ" in said(scenario)


def test_a_stray_quotation_mark_costs_no_row_and_a_quoted_line_break_is_kept():
    stray = CLEAN.replace(",Oslo", ',"Oslo', 1).replace(
        LINES[40], LINES[40].replace(",no", '",no').replace(",yes", '",yes')
    )
    for text in (stray, CLEAN.replace(",Oslo", ',"Oslo', 1)):
        assert values(dataset(text), "amount") == pytest.approx(SALES.amount)
        assert "quotation mark" in said(dataset(text))
    assert dataset(CLEAN.replace("New York", '"New\nYork"')).rows.digest == dataset(CLEAN).rows.digest


@pytest.mark.parametrize(
    ("text", "params", "message"),
    [
        (with_cell("amount", "tall"), {}, "row 9: 'tall' in column 'amount' is no number"),
        (with_cell("amount", "inf", (1, 2, 3)), {}, "'inf' in column 'amount' is no number"),
        (with_cell("amount", "1e200"), {}, "too large"),
        (with_cell("day", "2024-02-31"), {}, "row 9: '2024-02-31' in column 'day' is no date like '2024-"),
        (spelt("amount", lambda x: f"{x} kg" if x > 900 else f"{x} g"), {}, "has another unit"),
        (spelt("amount", lambda x: f"{x}%" if x > 900 else x / 100), {}, "has another unit"),
        (spelt("units", continental), {}, "may have a decimal mark or a thousands separator"),
        (CLEAN.replace(".", ","), {}, "decimal commas"),
        (CLEAN.replace("churn", "churned"), {}, "Did you mean 'churned'?"),
        (CLEAN.replace("units", "amount"), {}, "2 columns called 'amount'"),
        (HEADER, {}, "needs a header, and rows under it"),
        (b"PK\x03\x04", {}, "is a workbook"),
        ("churn" + ",a" * 2001 + "\n1" + ",1" * 2001, {}, "the limit is 2,000"),
        (CLEAN, {"columns": {"city": "number"}}, "in column 'city' is no number"),
        (CLEAN, {"columns": {"town": "number"}}, "columns: "),
        (CLEAN, {"columns": {"city": "categorical"}}, "Did you mean 'category'?"),
        (CLEAN, {"encoding": "klingon"}, "is no encoding"),
        (CLEAN, {"order": "city"}, "order: 'city' must hold dates or numbers"),
        (CLEAN, {"predict": "amount", "balance": True}, "`balance` is for classes"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_gets_its_cause_named(text, params, message):
    refused(text, message, **params)


def test_a_target_in_money_is_predicted_in_money():
    target = dataset(SAME["accountants"], predict="amount").rows.columns.target
    assert (target.mean, target.unit) == (dataset(CLEAN, predict="amount").rows.columns.target.mean, "$")


def test_a_column_whose_effect_jumps_is_cut_there_and_a_straight_one_is_not():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"hour": rng.integers(0, 24, 1000), "size": rng.normal(size=1000)})
    frame["churn"] = 3 * (frame.hour == 8) + frame["size"] + rng.normal(0, 0.3, 1000)
    hour, size = dataset(written(frame)).rows.columns.features
    assert {7, 8, 9} <= set(hour.knots)
    assert size.knots == []
