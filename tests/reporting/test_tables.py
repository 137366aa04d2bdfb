import pytest

from neuroevo.cli.printing import print_table
from neuroevo.reporting.pages import page
from neuroevo.reporting.tables import TextTable, latex, number


def test_users_text_stays_text_in_latex():
    assert r"\textbackslash{}input\{x\} \& 5\% & $-$1.5 \\" in latex(
        [TextTable("t", "ab", [(r"\input{x} & 5%", "-1.5")])]
    )


def test_no_number_is_shown_as_minus_zero_and_a_small_one_keeps_its_digits():
    shown = [number(value) for value in (-0.0, -1e-17, -2.5e-6, 4e-4, -0.0006, -12.34)]
    assert shown == ["0.000", "0.000", "-2.5e-06", "4.0e-04", "-0.001", "-12.3"]


@pytest.mark.parametrize("medium", ["print", "notebook", "terminal", "page", "latex"])
def test_a_column_is_shown_only_if_it_has_something_in_it(medium, capsys):
    def shown(remark):
        table = TextTable("Scores", ("method", "remark"), [("neat", ""), ("cmaes", remark)])
        print_table(table)
        return {
            "print": str(table),
            "notebook": table._repr_html_(),
            "terminal": capsys.readouterr().out,
            "page": page("run.html", scores=table, sections=[]).partition("</style>")[2],
            "latex": latex([table]),
        }[medium]

    assert "cmaes" in shown("")
    assert "remark" not in shown("")
    assert "remark" in shown("slow")
