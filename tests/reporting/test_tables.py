from neuroevo.reporting.tables import TextTable, latex


def test_users_text_stays_text_in_latex():
    assert r"\textbackslash{}input\{x\} \& 5\% & $-$1.5 \\" in latex(
        [TextTable("t", "ab", [(r"\input{x} & 5%", "-1.5")])]
    )
