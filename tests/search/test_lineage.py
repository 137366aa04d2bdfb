import neuroevo
from neuroevo.storage.checkpoint import read_checkpoint
from neuroevo.storage.run_folder import RunFolder
from tests.support import history, invoke


def test_the_best_genomes_and_the_champions_ancestors_are_kept_in_bounded_storage():
    run = neuroevo.run({"scenarios": ["xor"], "generations": 300, "population": 30, "keep_best": 4}).folder
    best, line = neuroevo.best(run), neuroevo.ancestors(run)
    assert [one.validation for one in best] == sorted((one.validation for one in best), reverse=True)
    assert (len({one.key for one in best}), best[0].validation) == (4, history(run)[-1]["validation"])
    assert (line[0].generation, line[-1].key) == (0, best[0].key)
    assert [one.parent for one in line[1:]] == [one.key for one in line[:-1]]
    assert len(read_checkpoint(RunFolder(run).checkpoint(299))["populations"]["xor"]["lineage"]) < 300 * 30 / 8
    assert invoke("best", run, "--out", "best").exit_code == 0
    assert (4 - neuroevo.evaluate("best/4.json").metrics["error"].mean) ** 2 == best[3].validation
    assert neuroevo.plot(run, lineage=True).exists()
