"""The event file that `tracking: tensorboard` asks for."""

import shutil
import time
from collections.abc import Mapping, Sequence
from typing import Any

from neuroevo.storage.ledger import TEXT_COLUMNS
from neuroevo.storage.run_folder import RunFolder


class Events:
    """Writes a run's TensorBoard events. They copy its CSV files, so they are written anew on each resume."""

    def __init__(self, folder: RunFolder) -> None:
        from tensorboardX.record_writer import RecordWriter

        shutil.rmtree(folder.events, ignore_errors=True)
        folder.events.mkdir()
        self._writer = RecordWriter(str(folder.events / f"events.out.tfevents.{time.time_ns()}"))
        # This tells a TensorBoard that is still running to forget the steps that it has read.
        self._write([{"file_version": "brain.Event:2"}, {"step": 0, "session_log": {"status": "START"}}])

        earlier_rows = folder.history.read() + folder.statistics.read()
        self.add(sorted(earlier_rows, key=lambda row: row["generation"]))

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self._write([{"step": int(row["generation"]), "summary": {"value": _values(row)}} for row in rows])

    def _write(self, events: list[dict[str, Any]]) -> None:
        from tensorboardX.proto.event_pb2 import Event

        for event in events:
            self._writer.write(Event(wall_time=time.time(), **event).SerializeToString())
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()


def _values(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Returns the tagged scalars for a row of statistics.csv or of history.csv."""
    is_statistic = "name" in row
    if is_statistic:
        return [{"tag": f"{row['population']}/algorithm/{row['name']}", "simple_value": row["value"]}]
    columns = (key for key in row if key not in (*TEXT_COLUMNS, "generation"))
    return [{"tag": f"{row['scenario']}/{key}", "simple_value": row[key]} for key in columns]
