from types import SimpleNamespace

import neuroevo
from tests.support import small


def test_a_notebook_gets_a_bar_a_table_a_picture_and_a_frame(monkeypatch, with_final_plot):
    from IPython.core.interactiveshell import InteractiveShell

    shell, shown = InteractiveShell.instance(), []
    monkeypatch.setattr(shell, "kernel", SimpleNamespace(), raising=False)
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, **_: shown.append(data["text/html"]))
    run = neuroevo.run(small("cartpole"))
    assert '<progress value="6" max="6">' in shown[-1]
    assert all(tag in run._repr_html_() for tag in ("<table>", "<img"))
    assert run.to_frame()["generation"].tolist() == list(range(6))
    assert run.scores["cartpole"][0].to_frame()["steps"].mean() == run.scores["cartpole"][0].metrics["steps"].mean


def test_tables_show_as_tables_alone_and_in_the_lists_that_results_give(finished):
    from IPython.core.formatters import DisplayFormatter

    sweep = neuroevo.sweep(small("pong"), vary={"controller": ["scripted:idle", "scripted:follow"]})
    for tables in (finished.table(), sweep.tables()):
        forms, _ = DisplayFormatter().format(tables)
        assert "<td>scripted:follow</td>" in forms["text/html"]
        for text in (forms["text/plain"], str(tables)):
            assert "scripted:follow " in text
            assert "TextTable" not in text
