from neuroevo.storage.run_folder import RunFolder


def test_the_rows_before_a_generation_leave_it_out(finished):
    assert {row[0] for row in RunFolder(finished.folder).history.rows_before(2)} == {"0", "1"}
